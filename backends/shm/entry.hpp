// The shared-memory backend's entry in the registry.
#pragma once

#include "pollab/backends/entry/entry.hpp"
#include "pollab/backends/shm/run.hpp"
#include "pollab/job/buffer_memory.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::shm {

inline void check_setup(const JobSetup& setup) {
  launch::check_placement(setup.job, launch::Nodes::one);
}

inline std::uint64_t estimate_setup(const JobSetup& setup, std::optional<std::uint64_t> /*peers*/) {
  return initial_buffer_bytes(setup.job);
}

inline JobResult run_setup(const JobSetup& setup, const RankMain& rank_main) {
  return run_job(setup.job, rank_main);
}

inline launch::ProgramResult run_processes(const JobSetup& setup, const launch::Program& program) {
  return launch::run_program(setup.job, launch::Nodes::one, program);
}

inline std::shared_ptr<Endpoint> open_rank(launch::Bootstrap& bootstrap, const EngineConfig& engine,
                                           const std::string& /*settings*/) {
  return open_endpoint(bootstrap, engine);
}

inline constexpr BackendEntry entry{
    .name = "shm",
    .description = "shared memory",
    .capabilities = {.samples_time_split = true,
                     .joins_launcher = true,
                     .needs = MachineNeeds::one_machine},
    .calibration_paths = {.within_node = "shm"},
    .reads_keys = "platform.max_queue_pairs platform.node_memory",
    .ignores_keys = "workload.shared_globals",
    .check_job = check_setup,
    .estimate_bytes = estimate_setup,
    .run_job = run_setup,
    .processes = {.run = run_processes, .open_endpoint = open_rank},
};

}  // namespace pollab::shm
