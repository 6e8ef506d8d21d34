// Results as `run` and `compare` print them.
#pragma once

#include <string>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// The scenario's name, where it ran, and the main settings that all of its points share.
[[nodiscard]] std::string format_heading(const RunRecord& record);

/// The main figures of each variant at each point, and where its time went.
[[nodiscard]] std::string format_run_summary(const RunRecord& record, const Comparison& comparison);

/// Ratios, plots, crossovers and, over several kinds of point, the standings.
[[nodiscard]] std::string format_comparison_summary(const RunRecord& record,
                                                    const Comparison& comparison);

/// The critical path or else the split of time, the empty probes, and the reasons for leaving the
/// fast path.
[[nodiscard]] std::string format_explanation(const RunRecord& record, const Comparison& comparison);

}  // namespace pollab
