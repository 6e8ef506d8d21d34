// Runs a job on the scripted fabric, which models no costs: use its results, not its times.
#pragma once

#include "pollab/backends/scripted/conditions.hpp"
#include "pollab/job/job.hpp"

namespace pollab::scripted {

/// All ranks run in the calling thread. `hostile_conditions(seed)` gives the hardest legal timing.
JobResult run_job(const JobSpec& spec, const Conditions& conditions, const RankMain& rank_main);

}  // namespace pollab::scripted
