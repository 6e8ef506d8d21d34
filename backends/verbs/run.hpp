// Runs a job on an RDMA device. Ranks of one node talk through shared memory.
#pragma once

#include <memory>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/job/job.hpp"

namespace pollab::launch {
class Bootstrap;
}

namespace pollab::verbs {

/// Starts the ranks as local processes, or joins the launcher's job. Throws InputError if there is
/// no device, no active port or too little lockable memory.
JobResult run_job(const JobSpec& spec, const VerbsConfig& config, const RankMain& rank_main);

/// For a rank of `launch::run_program` with Nodes::as_specified. All ranks call it together.
std::shared_ptr<Endpoint> open_endpoint(launch::Bootstrap& bootstrap, const EngineConfig& engine,
                                        const VerbsConfig& config);

/// Says on standard error which port this machine's ranks will use, unless it has said so before.
/// `run_job` does this itself; call it before `launch::run_program`. Returns JobResult::device.
std::string announce_port(const VerbsConfig& config);

}  // namespace pollab::verbs
