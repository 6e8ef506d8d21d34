// An adapter's ports, and their tables of GIDs and partitions.
//
// Inside the simulator every adapter has a LID. On Ethernet no program sees it, but each GID ends
// with it.
#pragma once

#include <endian.h>
#include <infiniband/verbs.h>

#include <optional>

#include "pollab/backends/device/channel/adapter_spec.hpp"

namespace pollab::device {

inline constexpr const char* management_device_name = "smi0";

[[nodiscard]] constexpr std::uint64_t guid_of(std::uint16_t lid) {
  return 0x0002'c903'0000'0000 + lid;
}

[[nodiscard]] inline ibv_gid link_local_gid(std::uint16_t lid) {
  return {.global = {htobe64(0xfe80'0000'0000'0000), htobe64(guid_of(lid))}};
}

/// Of an address in 10.0.0.0/16.
[[nodiscard]] inline ibv_gid ipv4_gid(std::uint16_t lid) {
  return {.global = {0, htobe64(0x0000'ffff'0a00'0000 + lid)}};
}

[[nodiscard]] inline std::uint16_t lid_in(const ibv_gid& gid) {
  return static_cast<std::uint16_t>(be64toh(gid.global.interface_id));
}

/// The last is the one that works.
[[nodiscard]] inline std::uint8_t port_count(const AdapterSpec& spec) {
  return spec.quirks.dead_port ? 2 : 1;
}

[[nodiscard]] inline std::uint32_t gid_table_size(const AdapterSpec& spec) {
  return spec.is_ethernet() ? 8 : 1;
}

struct GidEntry {
  /// The one of this kind that another adapter has.
  [[nodiscard]] ibv_gid of(std::uint16_t lid) const {
    return is_ipv4 ? ipv4_gid(lid) : link_local_gid(lid);
  }
  /// On Ethernet, a router stands between any two adapters.
  [[nodiscard]] bool leaves_adapter() const {
    return type == IBV_GID_TYPE_IB || (type == IBV_GID_TYPE_ROCE_V2 && is_ipv4);
  }

  ibv_gid_type type;
  bool is_ipv4;
};

/// Nothing for an entry that is not in use.
[[nodiscard]] inline std::optional<GidEntry> gid_entry(const AdapterSpec& spec,
                                                       std::uint32_t index) {
  if (!spec.is_ethernet())
    return index == 0 ? std::optional{GidEntry{IBV_GID_TYPE_IB, false}} : std::nullopt;
  const std::uint32_t versions = spec.habits.link == Link::roce_v1_and_v2 ? 2 : 1;
  if (index >= 2 * versions) return std::nullopt;
  const bool is_v2 = index % versions == versions - 1;
  return GidEntry{is_v2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1, index >= versions};
}

[[nodiscard]] inline std::uint16_t partition_count(const AdapterSpec& spec) {
  return spec.quirks.partitions ? 3 : 1;
}

/// A subnet manager need not give two adapters their keys in the same order.
[[nodiscard]] inline std::uint16_t partition_at(const AdapterSpec& spec, std::uint16_t index) {
  if (!spec.quirks.partitions) return default_partition;
  if (index == 0) return default_partition & ~full_member;
  return static_cast<std::uint16_t>(full_member + 1 + (index + spec.lid) % 2);
}

}  // namespace pollab::device
