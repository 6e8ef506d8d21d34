// The sweep again at two opposite corners of its profiles' ranges.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/sweep/workers.hpp"

namespace pollab {

/// The first corner is against the baseline, and the second is for it.
inline constexpr std::size_t corner_count = 2;
inline constexpr std::array<const char*, corner_count> corner_names{"against", "for"};

struct VariedParameter {
  /// As `platform.profile` names it.
  std::string profile;
  ProfileParameter parameter;
  /// An end of its range for each corner.
  std::array<SettingValue, corner_count> ends;
};

struct Corners {
  std::vector<VariedParameter> varied;
  /// The keys that have a range, but that the user set.
  std::vector<std::string> held;
  /// Their cells and series are those of the original.
  std::array<Comparison, corner_count> comparisons;
  /// Runs that had succeeded, and failed at a corner.
  std::size_t failed_runs = 0;
};

/// Chooses the ends, and leaves the comparisons empty.
[[nodiscard]] Corners choose_corners(const RunRecord& record, const Comparison& comparison);

void move_to_corner(Point& point, const Corners& corners, std::size_t corner);

/// Fills in the comparisons. Nothing is saved or traced. `progress` hears how many runs are done,
/// and of how many.
void run_corners(Corners& corners, const Plan& plan, const Results& original,
                 const Resources& resources,
                 const std::function<void(std::size_t, std::size_t)>& progress);

}  // namespace pollab
