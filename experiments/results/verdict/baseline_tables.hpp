// A comparison with saved results, for people and for scripts.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/results/verdict/baseline.hpp"

namespace pollab {

/// A table, and a sentence for each variant that has changed, and on why if the paths say.
[[nodiscard]] std::string format_baseline(const RunRecord& record,
                                          const BaselineComparison& against);

/// The settings that have changed, what only one side has, and memory that grew unjudged.
[[nodiscard]] std::vector<std::string> notices_of_baseline(const BaselineComparison& against);

/// Ends each line of `tabulate_entries` with the saved figures, and the verdict against them.
void add_baseline_columns(Table& entries, const BaselineComparison& against);

/// "baseline", with a line for each pair and measure, and "baseline_changes".
[[nodiscard]] std::vector<NamedTable> tabulate_baseline(const RunRecord& record,
                                                        const BaselineComparison& against);

}  // namespace pollab
