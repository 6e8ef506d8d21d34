// Every column that the report can chart, and each entry's figures in them.
#pragma once

#include <optional>
#include <vector>

#include "pollab/experiments/report/reported_entry.hpp"
#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/results/verdict/measure.hpp"

namespace pollab {

/// Those that some run reports, with the workload's own columns that no verdict can rest on.
[[nodiscard]] std::vector<Measure> charted_measures(const Results& results);

[[nodiscard]] Json measure_json(const Measure& measure);

/// For each measure: null, the reason that its figure is held back, or the list of its mean, the
/// two ends of its interval, and the same three of its ratio to the baseline's. A list may end
/// early.
[[nodiscard]] Json figures_json(const std::vector<Measure>& measures, const ReportedEntry& reported,
                                const std::optional<ReportedEntry>& baseline);

}  // namespace pollab
