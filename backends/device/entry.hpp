// The simulated device's entry in the registry.
#pragma once

#include "pollab/backends/device/launcher/config.hpp"
#include "pollab/backends/device/launcher/program.hpp"
#include "pollab/backends/entry/entry.hpp"
#include "pollab/simmodels/simgrid/file/platform_file.hpp"
#include "pollab/simmodels/simgrid/platform_check.hpp"

namespace pollab::device {

inline void declare_keys(SettingList& list, BackendSettings& settings) {
  settings.declare<DeviceConfig>(list);
}

inline constexpr bool is_built = POLLAB_HAS_DEVICE;

inline constexpr BackendEntry entry{
    .name = "device",
    .description = "a simulated RDMA device, under your own MPI library",
    .absence = is_built ? ""
                        : "this pollab was built without the backend device, which needs x86-64, "
                          "SimGrid (libsimgrid-dev) and rdma-core's headers (libibverbs-dev)",
    .capabilities = {.simulates = true,
                     .repeats_exactly = true,
                     .traces = true,
                     .shares_machine = true,
                     .needs = MachineNeeds::one_core,
                     .runs_own_library = true},
    .declare_keys = declare_keys,
    .reads_keys = "device.* platform.* verbs.*",
    // Each thread has a core that nothing disturbs, and no memory is shared or evicted.
    .ignores_keys =
        "workload.shared_globals workload.working_set platform.noise_* platform.cores_per_node "
        "platform.stack_bytes platform.shm_* platform.cross_* "
        "platform.cores_per_cache platform.memory_bandwidth",
    .check_job = is_built ? check_job : nullptr,
    .notes_on_platform_file = is_built ? sim::notes_on_platform_file : nullptr,
    .files_named_in = is_built ? sim::files_named_in : nullptr,
    .estimate_bytes = is_built ? estimate_bytes : nullptr,
    .examine = is_built ? examine : nullptr,
    .own_library = is_built ? OwnLibrary{check_program, run_program} : OwnLibrary{},
};

}  // namespace pollab::device
