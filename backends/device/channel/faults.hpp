// The faults that a job is to meet. Ranks decide them, by counts that pass from turn to turn.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "pollab/engine/types.hpp"

namespace pollab::device {

enum class Counted : std::uint8_t { calls, registrations, queue_pairs, state_changes, datagrams };

/// By Counted, over the whole job.
using FaultCounts = std::array<std::uint64_t, 5>;

/// SplitMix64's last step.
[[nodiscard]] constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

struct Fault {
  enum class Effect : std::uint8_t { error, loss, repetition, port_down, death };

  /// `ordinal` counts from 1.
  [[nodiscard]] bool strikes(std::uint64_t ordinal, std::uint64_t seed) const {
    const double draw = static_cast<double>(scrambled(scrambled(seed) + ordinal) >> 11) * 0x1p-53;
    return first <= ordinal && ordinal <= last && draw < chance;
  }

  Counted counted = Counted::calls;
  Effect effect = Effect::error;
  std::uint64_t first = 1;
  std::uint64_t last = UINT64_MAX;
  double chance = 1;
  int error = 0;
  Picoseconds outage = never;
};

struct FaultPlan {
  static constexpr std::size_t most_faults = 16;

  [[nodiscard]] std::span<const Fault> all() const { return {faults.data(), count}; }

  std::array<Fault, most_faults> faults{};
  std::size_t count = 0;
};

/// What one fault has done to one rank.
struct Strikes {
  std::uint64_t count = 0;
  std::uint64_t first_ordinal = 0;
  std::array<char, 32> first_verb{};
};

}  // namespace pollab::device
