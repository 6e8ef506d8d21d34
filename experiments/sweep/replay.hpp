// A point whose workload is a trace. An MPI program of pollab's own replays it, so that it is timed
// and counted as any other program is.
#pragma once

#include "pollab/experiments/scenario/point.hpp"
#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Reads each trace that the scenario names, and keeps its checksum there. Throws InputError.
void record_traces(Scenario& scenario);

/// The same point, with the player as its program. Throws InputError, which begins with the key.
[[nodiscard]] Point program_of_replay(const Point& point, Backend backend);

}  // namespace pollab
