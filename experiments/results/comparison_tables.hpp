// A comparison as tables, for scripts.
#pragma once

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/table.hpp"

namespace pollab {

/// A line for each variant at each point: the columns of results.csv, averaged over the
/// repetitions, and then the ratio to the first variant.
[[nodiscard]] Table tabulate_entries(const RunRecord& record, const Comparison& comparison);

[[nodiscard]] Table tabulate_crossovers(const RunRecord& record, const Comparison& comparison);

[[nodiscard]] Table tabulate_measures(const Comparison& comparison);

/// The sentences that the table for people ends with.
[[nodiscard]] Table tabulate_findings(const RunRecord& record, const Comparison& comparison);

[[nodiscard]] Table tabulate_standings(const RunRecord& record, const Comparison& comparison);

}  // namespace pollab
