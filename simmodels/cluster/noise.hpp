// Operating-system noise: once in every period, at a seeded moment, a core is taken away.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

/// Maps between wall time and core time, which stands still during each gap. Nothing is drawn as
/// work is done, so it makes no difference how that work is divided up.
class Noise {
 public:
  Noise() = default;
  /// The duration is less than the period.
  Noise(Picoseconds period, Picoseconds duration, std::uint64_t seed, std::uint64_t core);

  [[nodiscard]] bool is_silent() const { return duration_ == Picoseconds{0}; }
  [[nodiscard]] Picoseconds core_time(Picoseconds wall) const {
    return is_silent() ? wall : noisy_core_time(wall);
  }
  /// When the core first has run for so long.
  [[nodiscard]] Picoseconds wall_time(Picoseconds core) const {
    return is_silent() ? core : noisy_wall_time(core);
  }

 private:
  [[nodiscard]] Picoseconds noisy_core_time(Picoseconds wall) const;
  [[nodiscard]] Picoseconds noisy_wall_time(Picoseconds core) const;
  [[nodiscard]] Picoseconds gap_offset(std::int64_t period_number) const;

  Picoseconds duration_{0};
  Picoseconds period_{0};
  std::uint64_t stream_ = 0;
};

}  // namespace pollab::sim
