// What a comparison comes to, in sentences.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// As in "full and targeted".
[[nodiscard]] std::string describe_variants(const RunRecord& record,
                                            const std::vector<std::size_t>& variants);

/// As in "targeted is fastest."
[[nodiscard]] std::string describe_leaders(const RunRecord& record,
                                           const std::vector<std::size_t>& leaders);

/// Who is fastest along the series, and where each variant crosses the baseline.
[[nodiscard]] std::vector<std::string> series_findings(const RunRecord& record,
                                                       const Comparison& comparison,
                                                       const Series& series);

/// Who is fastest in one cell.
[[nodiscard]] std::string cell_finding(const RunRecord& record, const Cell& cell);

/// A crossover's estimate, to two digits.
[[nodiscard]] std::string describe_estimate(const Crossover& crossover);

/// The simulated costs that decide where polling every ring starts to lose, each with its value and
/// origin. Empty unless the comparison has a crossover along the size of the polling set.
[[nodiscard]] std::vector<std::string> crossover_costs(const RunRecord& record,
                                                       const Comparison& comparison);

/// What could mislead: a profile taken far past what it was fitted to, or rings that nobody earned.
[[nodiscard]] std::vector<std::string> notices_about(const Results& results);

}  // namespace pollab
