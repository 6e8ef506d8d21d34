// A chart in plain characters, for a terminal or a job's log.
#pragma once

#include <string>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// Time on a logarithmic scale against the scale axis, with a letter for each variant. Empty if
/// the series has no timings, or would be too wide to read.
[[nodiscard]] std::string plot_series(const RunRecord& record, const Comparison& comparison,
                                      const Series& series);

}  // namespace pollab
