// What kind of adapter a rank has: its habits, its address and what its calls cost.
#pragma once

#include <array>
#include <cstdint>

#include "pollab/backends/device/channel/habits.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::device {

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
  [[nodiscard]] bool is_ethernet() const { return habits.link != Link::infiniband; }

  Habits habits;
  Quirks quirks;
  std::array<char, 16> firmware{};
  /// Of each of the port's four lanes, in InfiniBand's code.
  std::uint8_t lane_speed = 0;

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

inline constexpr std::uint16_t default_partition = 0xffff;
/// The bit of a partition's key that lets its holder talk to members who lack it.
inline constexpr std::uint16_t full_member = 0x8000;

}  // namespace pollab::device
