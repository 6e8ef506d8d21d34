// From the paths that ended on each rank to the critical path of a run.
#pragma once

#include <optional>

#include "pollab/job/critical_path.hpp"

namespace pollab {

/// How a run's time comes from its ranks' spans.
enum class TimeOfRun : std::uint8_t {
  mean_of_spans,  ///< A built-in workload's.
  slowest_rank,   ///< A program's: the most that any rank's spans add up to.
};

/// Nothing if no rank has a span.
[[nodiscard]] std::optional<CriticalPath> summarize_paths(const RecordedPaths& paths,
                                                          TimeOfRun time);

}  // namespace pollab
