// This machine's RDMA ports, and the choice of one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pollab/backends/verbs/config.hpp"

namespace pollab::verbs {

enum class LinkLayer : std::uint8_t { infiniband, roce, unsupported };

struct Gid {
  std::int32_t index = 0;
  bool roce_v2 = false;
  std::array<std::uint8_t, 16> bytes{};

  /// Whether packets from it can cross a router: RoCE v2, and neither link-local nor loopback.
  [[nodiscard]] bool routable() const;
  [[nodiscard]] bool is_ipv4() const;
  [[nodiscard]] std::string text() const;
};

struct Port {
  std::string device;
  std::uint32_t number = 1;
  LinkLayer link_layer = LinkLayer::infiniband;
  /// Why the port cannot be used, with the remedy. Empty if it is active.
  std::string fault;
  std::uint16_t lid = 0;
  bool needs_gid = false;
  std::uint32_t mtu_bytes = 0;
  double rate_gbit_s = 0;
  std::vector<Gid> gids;
  std::uint16_t manager_lid = 0;  ///< The subnet manager's.
};

struct PortChoice {
  Port port;
  /// Absent where peers are addressed by LID alone.
  std::optional<Gid> gid;
  /// The other ports that are as good and on the same network, which other ranks may be nearer to.
  std::vector<std::string> equals;
};

/// Every port of every device, including those that are down or cannot be opened.
[[nodiscard]] std::vector<Port> list_ports();

/// The best of `ports` that `config` allows, or an equal of it among `near_devices`. Throws
/// InputError with the cause and the remedy.
[[nodiscard]] PortChoice choose_port(const std::vector<Port>& ports, const VerbsConfig& config,
                                     const std::vector<std::string>& near_devices = {});

/// Set in a partition key, whose other bits name the partition.
inline constexpr std::uint16_t full_member = 0x8000;
[[nodiscard]] constexpr std::uint16_t partition_of(std::uint16_t key) {
  return key & (full_member - 1);
}

/// The index of the key to use, among a port's `keys`. Every rank but the first gives that rank's
/// key, since nodes may list theirs in different orders. Throws InputError.
[[nodiscard]] std::uint16_t choose_partition(std::span<const std::uint16_t> keys,
                                             const VerbsConfig& config,
                                             std::optional<std::uint16_t> first_ranks_key);

/// Such as "mlx5_0 port 1 (InfiniBand, 100 Gb/s, MTU 4096, LID 7)".
[[nodiscard]] std::string describe(const Port& port);
[[nodiscard]] std::string describe(const PortChoice& choice);
/// For all of a node's ranks.
[[nodiscard]] std::string describe_with_equals(const PortChoice& choice);

}  // namespace pollab::verbs
