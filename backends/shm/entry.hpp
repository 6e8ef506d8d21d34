// The shared-memory backend's entry in the registry.
#pragma once

#include "pollab/backends/entry/entry.hpp"
#include "pollab/backends/shm/run.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::shm {

inline void check_setup(const JobSetup& setup) {
  launch::check_placement(setup.job, launch::Nodes::one);
}

/// A rank holds its whole receive queue, and each ring that it is sure to open.
inline std::uint64_t estimate_setup(const JobSetup& setup, std::optional<std::uint64_t> /*peers*/) {
  const EngineConfig& engine = setup.job.engine;
  const auto ranks = static_cast<std::uint64_t>(setup.job.ranks);
  std::uint64_t rings = engine.fast_path == FastPath::off ? 0 : engine.idle_rings;
  if (engine.fast_path == FastPath::always) rings += ranks - 1;
  return ranks * (engine.receive_queue_entries * engine.send_payload_bytes() +
                  rings * engine.ring_slots * engine.ring_slot_bytes);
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
    .check_job = check_setup,
    .estimate_bytes = estimate_setup,
    .run_job = run_setup,
    .processes = {.run = run_processes, .open_endpoint = open_rank},
};

}  // namespace pollab::shm
