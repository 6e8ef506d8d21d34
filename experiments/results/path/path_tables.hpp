// The critical path as `--explain` prints it.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/results/verdict/baseline.hpp"

namespace pollab {

/// Whether each variant that ran to its end has one, at each point.
[[nodiscard]] bool has_critical_paths(const Comparison& comparison);

/// The whole, each phase, the slowest rank, and what makes the differences. Empty without a path.
[[nodiscard]] std::string format_critical_paths(const RunRecord& record,
                                                const Comparison& comparison);

/// For JSON alone, since some fields are objects: a line for each entry that has a path.
[[nodiscard]] Table tabulate_critical_paths(const RunRecord& record, const Comparison& comparison);
/// Adds to those lines how each differs from its saved self.
void add_baseline_differences(Table& paths, const BaselineComparison& against);

/// Adds a column for each part to the lines of `tabulate_entries`.
void add_path_columns(Table& entries, const Comparison& comparison);
/// Adds those, or for JSON one object, to the lines of `tabulate_rows`.
void add_path_columns(Table& rows, const Results& results, bool as_json);

/// Why results that `--explain` was asked about have no path.
[[nodiscard]] std::vector<std::string> notices_of_missing_paths(const Results& results);

}  // namespace pollab
