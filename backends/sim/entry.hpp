// The simulator's entry in the registry.
#pragma once

#include <limits>

#include "pollab/backends/entry/entry.hpp"
#include "pollab/backends/entry/payloads.hpp"
#include "pollab/backends/sim/run.hpp"
#include "pollab/backends/sim/waiting_loop.hpp"
#include "pollab/simmodels/simgrid/file/platform_file.hpp"
#include "pollab/simmodels/simgrid/platform_check.hpp"

namespace pollab::sim {

/// Unless a user lowers it, the inline limit is that of the library that the profile was fitted to.
struct SimulatedQueues : QueueConfig {
  SimulatedQueues() { inline_bytes = std::numeric_limits<std::uint32_t>::max(); }
};

/// The simulated ranks use their adapters as real ones would.
inline PlatformConfig platform_of(const JobSetup& setup) {
  PlatformConfig platform = setup.platform;
  platform.queues = setup.backend_settings.as<SimulatedQueues>();
  return platform;
}

inline void check_setup(const JobSetup& setup) {
  check_job(setup.job, setup.platform);
  if (!setup.platform.topology_is_file()) return;
  const Rank nodes = (setup.job.ranks - 1) / std::max(setup.job.ranks_per_node, 1) + 1;
  check_platform_file(setup.platform, static_cast<Node>(nodes));
}

inline std::uint64_t estimate_setup(const JobSetup& setup, std::optional<std::uint64_t> peers) {
  return peers ? estimate_host_bytes(setup.job, setup.platform, *peers)
               : estimate_host_bytes(setup.job, setup.platform);
}

inline JobResult run_setup(const JobSetup& setup, const RankMain& rank_main) {
  return run_job(setup.job, platform_of(setup), [&](Endpoint& endpoint) {
    if (setup.loops_only_wait) trust_loops_to_wait();
    return rank_main(endpoint);
  });
}

inline void declare_keys(SettingList& list, BackendSettings& settings) {
  settings.declare<PayloadConfig>(list);
}

inline constexpr bool is_built = POLLAB_HAS_SIM;

inline constexpr BackendEntry entry{
    .name = "sim",
    .description = "the simulator",
    .absence = is_built
                   ? ""
                   : "this pollab was built without the simulator; add --backend shm or --backend "
                     "verbs, or install SimGrid (libsimgrid-dev) and build it again",
    .capabilities = {.simulates = true,
                     .repeats_exactly = true,
                     .traces = true,
                     .shares_machine = true,
                     .needs = MachineNeeds::one_core},
    .declare_keys = declare_keys,
    .reads_keys =
        "platform.* verbs.ring_framing verbs.inline_bytes verbs.send_queue_entries "
        "verbs.send_buffers verbs.receive_queue_limit workload.payloads",
    .ignores_keys = "platform.basic_block_cost",
    .check_job = is_built ? check_setup : nullptr,
    .notes_on_platform_file = is_built ? notes_on_platform_file : nullptr,
    .files_named_in = is_built ? files_named_in : nullptr,
    .estimate_bytes = is_built ? estimate_setup : nullptr,
    .run_job = is_built ? run_setup : nullptr,
};

}  // namespace pollab::sim
