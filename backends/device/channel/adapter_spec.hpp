// What kind of adapter a rank has: its name, its limits, its address and what its calls cost.
#pragma once

#include <array>
#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::device {

/// As `ibv_query_device` and `ibv_query_port` report them. All are enforced.
struct AdapterLimits {
  std::uint32_t queue_pairs = 1 << 17;
  std::uint32_t queue_entries = 1 << 15;
  std::uint32_t completion_entries = (1 << 22) - 1;
  std::uint32_t shared_queue_entries = (1 << 15) - 1;
  std::uint32_t regions = (1 << 24) - 1;
  std::uint32_t pieces = 30;  ///< In one scatter or gather list.
  std::uint32_t inline_bytes = 512;
  std::uint32_t outstanding_reads = 16;
  std::uint32_t datagram_bytes = 4096;
  std::uint32_t message_bytes = 1 << 30;
};

/// What the caller's processor is charged, from the profile.
struct VerbsCosts {
  Picoseconds post_send{};
  Picoseconds send_buffer{};
  Picoseconds peer_change{};
  Picoseconds post_receive{};
  Picoseconds poll{};
  Picoseconds completion{};
  /// Making a queue pair, changing its state, or destroying it.
  Picoseconds command{};
  Picoseconds registration{};
  double registration_ps_per_byte = 0;
};

/// The ranks of a node deal out the numbers of its queue pairs in turn, so each can make its own.
struct PairNumbering {
  static constexpr std::uint32_t first = 256;
  static constexpr std::uint32_t end = 1 << 24;

  [[nodiscard]] std::uint64_t number_of(std::uint32_t slot, std::uint64_t index) const {
    return first + index * slots + slot;
  }
  [[nodiscard]] std::uint32_t slot_of(std::uint32_t number) const {
    return (number - first) % slots;
  }
  [[nodiscard]] std::uint32_t index_of(std::uint32_t number) const {
    return (number - first) / slots;
  }

  std::uint32_t slots = 1;
};

struct AdapterSpec {
  std::array<char, 16> name{};
  std::array<char, 16> firmware{};
  std::uint32_t vendor = 0;
  std::uint32_t part = 0;
  /// Of each of the port's four lanes, in InfiniBand's code.
  std::uint8_t lane_speed = 0;
  AdapterLimits limits;

  VerbsCosts costs;
  Picoseconds interrupt_latency{};
  /// Longer data is timed as fetched, even if it was posted inline.
  std::uint32_t quick_inline_bytes = 0;
  /// Longer reads and writes are timed as the transfers of a rendezvous.
  std::uint32_t packet_bytes = 0;

  std::uint16_t lid = 0;
  PairNumbering numbering;
  std::uint32_t slot = 0;  ///< The rank's, in `numbering`.
};

inline constexpr std::uint64_t subnet_prefix = 0xfe80'0000'0000'0000;

[[nodiscard]] constexpr std::uint64_t guid_of(std::uint16_t lid) {
  return 0x0002'c903'0000'0000 + lid;
}

}  // namespace pollab::device
