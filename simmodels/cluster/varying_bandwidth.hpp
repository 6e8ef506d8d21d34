// A link's bandwidth that changes at given times.
#pragma once

#include <cstdint>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

struct VaryingBandwidth {
  struct Change {
    Picoseconds time{};
    double bytes_per_second = 0;
  };
  struct Stretch {
    double bytes_per_second = 0;
    Picoseconds until = Picoseconds::max();
  };

  /// What holds from `time` to the next change.
  [[nodiscard]] Stretch at(Picoseconds time) const;
  [[nodiscard]] Picoseconds time_for(std::uint64_t bytes, Picoseconds start) const;

  /// Before the first change.
  double initial_bytes_per_second = 0;
  /// At least one, in order.
  std::vector<Change> changes;
  /// The changes repeat after this time, which is no less than the last one's. Zero for never.
  Picoseconds period{0};
};

}  // namespace pollab::sim
