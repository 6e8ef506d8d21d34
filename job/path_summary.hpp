// From the paths that ended on each rank to the critical path of a run.
#pragma once

#include <optional>

#include "pollab/job/critical_path.hpp"

namespace pollab {

/// How a run's time comes from its ranks' spans.
enum class TimeOfRun : std::uint8_t {
  mean_of_spans,  ///< Over all ranks: that of most workloads.
  slowest_mean,   ///< The largest mean of any rank: that of a workload that is timed as a whole.
  slowest_sum,    ///< The largest sum of any rank: a program's.
};

/// Nothing if no rank has a span.
[[nodiscard]] std::optional<CriticalPath> summarize_paths(const RecordedPaths& paths,
                                                          TimeOfRun time);

}  // namespace pollab
