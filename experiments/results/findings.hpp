// What a comparison comes to, in sentences.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// As in "full and targeted".
[[nodiscard]] std::string describe_leaders_of(const RunRecord& record, const Cell& cell);

/// As in " on fairness". Empty if the comparison is of time alone.
[[nodiscard]] std::string on_measure(const Comparison& comparison, std::size_t measure);

/// The variant's name, marked as unsafe if it is so all along the series.
[[nodiscard]] std::string label_along(const RunRecord& record, const Comparison& comparison,
                                      const Series& series, std::size_t variant);

/// Who leads along one series, and where each variant crosses the baseline.
struct FindingGroup {
  /// Null if there is no scale axis, and the sentences are of each cell in turn.
  const Series* series = nullptr;
  /// A line that names the series. Empty if there is only one.
  std::string heading;
  /// A line for each. Empty if there is only one variant.
  std::string sentences;
};

[[nodiscard]] std::vector<FindingGroup> findings_of(const RunRecord& record,
                                                    const Comparison& comparison);

/// A line on who stands first over the whole sweep, and who fails. Empty if nobody stands.
[[nodiscard]] std::string describe_standings(const RunRecord& record, const Comparison& comparison);

/// As in "between 64 and 128 (92 by interpolation)". A curve may jump anywhere between the two
/// sizes, so the estimate is never given without them.
[[nodiscard]] std::string describe_place(const Crossover& crossover, const std::string& axis = "");
/// The same for one that moves from the first to the second, as in "(80 to 92 by interpolation)".
[[nodiscard]] std::string describe_place(const Crossover& lowest, const Crossover& highest,
                                         const std::string& axis);

/// The simulated costs that decide where polling every ring starts to lose, each with its value and
/// origin. Empty unless the comparison has send/recv, and a crossover along the size of the polling
/// set.
[[nodiscard]] std::vector<std::string> crossover_costs(const RunRecord& record,
                                                       const Comparison& comparison);

}  // namespace pollab
