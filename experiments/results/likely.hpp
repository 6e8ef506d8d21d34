// Where a real run would probably fall, given a simulated one. docs/concepts/uncertainty.md has
// the method.
#pragma once

#include <optional>

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/statistics.hpp"

namespace pollab {

/// In microseconds, round the row's `time_us`. Nothing for a real run, a failed one, or one of
/// another model, whose errors were different.
[[nodiscard]] std::optional<Interval> likely_time(const RunRecord& record, const Row& row);

}  // namespace pollab
