// Runs a job on an RDMA device. Ranks of one node talk through shared memory.
#pragma once

#include "pollab/backends/job.hpp"
#include "pollab/backends/verbs/config.hpp"

namespace pollab::verbs {

/// Starts the ranks as local processes, or joins the launcher's job. Throws InputError if there is
/// no device, no active port or too little lockable memory.
JobResult run_job(const JobSpec& spec, const VerbsConfig& config, const RankMain& rank_main);

}  // namespace pollab::verbs
