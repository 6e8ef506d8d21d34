// Makes queue pairs, and takes them through their states.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "pollab/backends/verbs/device.hpp"
#include "pollab/backends/verbs/frame.hpp"

namespace pollab::verbs {

/// Ports that differ in this cannot talk. A GID is InfiniBand's or RoCE v1's; RoCE v2 goes over IP.
enum class Addressing : std::uint8_t { lid, gid, ipv4, ipv6 };

/// What a rank must know of a peer to reach it.
struct PortAddress {
  std::array<std::uint8_t, 16> gid{};
  std::uint16_t lid = 0;
  LinkLayer link_layer = LinkLayer::infiniband;
  Addressing addressing = Addressing::lid;
  std::uint16_t partition_key = 0;
  bool has_atomics = false;
  ibv_mtu mtu = IBV_MTU_1024;
  std::uint32_t reads_served = 0;  ///< How many RDMA reads one peer may have under way here.
  /// Random, so that a stray packet of an earlier job is not taken for one of this job's. It is
  /// both the datagrams' key and each connection's first packet sequence number.
  std::uint32_t nonce = 0;
  std::uint32_t datagram_queue_pair = 0;
};

/// This rank's address, still without its queue pair.
[[nodiscard]] PortAddress address_of_port(const Device& device);

/// Where datagrams for `peer` go.
[[nodiscard]] Owned<ibv_ah> make_path(const PortAddress& peer, const Device& device,
                                      const VerbsConfig& config);

/// From a request's first try to its last.
[[nodiscard]] std::chrono::milliseconds time_of_retries(const VerbsConfig& config);

/// An unreliable-datagram queue pair that is ready to send.
[[nodiscard]] Owned<ibv_qp> make_datagram_pair(const Device& device, ibv_cq* sends,
                                               ibv_cq* receives, std::uint32_t receive_entries,
                                               std::uint32_t key);

/// Where queue pairs receive: in a shared queue, or else in one of their own.
struct ReceiveSide {
  ibv_cq* completions = nullptr;
  ibv_srq* shared_queue = nullptr;
  std::uint32_t own_entries = 0;
  /// Fills a new queue pair's own queue.
  std::function<void(ibv_qp*)> fill;
};

/// Makes a rank's reliable-connected queue pairs, which are all alike and share their completions.
class PairFactory {
 public:
  PairFactory(const Device& device, const VerbsConfig& config, ibv_cq* sends, ReceiveSide receives);

  // The settings, or less if the device allows less.
  [[nodiscard]] std::uint32_t send_entries() const { return wanted_.cap.max_send_wr; }
  [[nodiscard]] std::uint32_t inline_bytes() const { return wanted_.cap.max_inline_data; }
  /// A sentence for each way in which the device gives less than the settings ask.
  [[nodiscard]] std::vector<std::string> shortfalls() const;

  [[nodiscard]] Owned<ibv_qp> make() const;
  /// Makes `pair` ready to receive from, and send to, the peer's queue pair `peer_number`.
  void connect(ibv_qp* pair, const PortAddress& own, const PortAddress& peer,
               std::uint32_t peer_number) const;

 private:
  /// Lowers `size`, a member of `wanted_`, to the most that the device grants.
  void shrink_to_fit(std::uint32_t ibv_qp_cap::*size, std::uint32_t least);

  const Device& device_;
  const VerbsConfig& config_;
  ibv_qp_init_attr wanted_;
  std::function<void(ibv_qp*)> fill_;
};

/// How frames that arrive through `pair` are known to be whole. mlx5 answers only for a connected
/// one.
[[nodiscard]] FrameCheck frame_check_for(ibv_qp* pair, RingFraming framing);

struct Trial {
  std::string framing;
  std::vector<std::string> shortfalls;
};

/// What this machine's ranks will find, from a queue pair that is connected to itself.
[[nodiscard]] Trial try_connection(const Device& device, const VerbsConfig& config);

}  // namespace pollab::verbs
