// The shared-memory backend: every rank is a process on one machine.
#pragma once

#include <memory>

#include "pollab/job/job.hpp"

namespace pollab::launch {
class Bootstrap;
}

namespace pollab::shm {

/// JobSpec::ranks_per_node has no effect here.
JobResult run_job(const JobSpec& spec, const RankMain& rank_main);

/// For a rank of `launch::run_program` with Nodes::one. All ranks call it together.
std::shared_ptr<Endpoint> open_endpoint(launch::Bootstrap& bootstrap, const EngineConfig& config);

}  // namespace pollab::shm
