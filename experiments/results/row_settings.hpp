// What one row ran with, from its record alone. Saved results may have no plan to ask.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// Whether the scenario, one of its variants or one of its rules sets the key.
[[nodiscard]] bool is_set_anywhere(const Scenario& scenario, const std::string& key);

/// For a key that no profile gives. If a rule sets it, this is its largest value in the sweep.
[[nodiscard]] std::string text_in_row(const RunRecord& record, const Row& row,
                                      const std::string& key);
/// The same for a count, a size or a real number.
[[nodiscard]] double number_in_row(const RunRecord& record, const Row& row, const std::string& key);

/// What the keys of the row's workload begin with: "workload.", or the like for each step that
/// runs.
[[nodiscard]] std::vector<std::string> workload_prefixes(const RunRecord& record, const Row& row);
/// As the whole workload, or as a step.
[[nodiscard]] bool runs_pattern(const RunRecord& record, const Row& row, std::string_view pattern);

}  // namespace pollab
