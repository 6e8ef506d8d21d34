// A bandwidth, as the time that bytes take.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

struct Rate {
  double picoseconds_per_byte = 0;  ///< Zero is infinitely fast.

  static Rate gigabytes_per_second(double bandwidth) { return {1000 / bandwidth}; }

  /// Rounded down to a picosecond.
  [[nodiscard]] Picoseconds time_for(std::uint64_t bytes) const {
    // A signed number converts in one instruction.
    const auto amount = static_cast<double>(static_cast<std::int64_t>(bytes));
    return Picoseconds{static_cast<std::int64_t>(amount * picoseconds_per_byte)};
  }
};

}  // namespace pollab::sim
