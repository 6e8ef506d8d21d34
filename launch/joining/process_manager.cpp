#include "pollab/launch/joining/process_manager.hpp"

#include <fcntl.h>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::launch {
namespace {

struct Launcher {
  std::string name = "none";
  const ClientLibrary* library = nullptr;
  std::unique_ptr<ProcessManager> (*join)() = nullptr;
  std::string problem;
};

bool is_set(const char* name) {
  return !environment_value(name).empty();
}

/// Under --pty the user types into one task's shell, and the others will never start pollab. The
/// tasks of an srun that is typed there inherit the variable, but not the terminal.
bool is_in_interactive_step() {
  return is_set("SLURM_PTY_PORT") &&
         Descriptor{open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)}.is_open();
}

Launcher detect_slurm_step() {
  const int tasks = environment_number("SLURM_STEP_NUM_TASKS");
  if (tasks <= 1) return {};
  const int task = environment_number("SLURM_PROCID");
  if (task >= 0 && task < tasks && is_set("SLURM_JOB_ID") && !is_in_interactive_step())
    return {"srun", nullptr, join_slurm_step};
  return {
      .name = "srun without PMI",
      .problem = "this is one of " + std::to_string(tasks) +
                 " tasks of an srun, and cannot find the others; start pollab by an srun of its "
                 "own without --pty, or add --mpi=pmix or --mpi=pmi2"};
}

// An mpirun starts its daemons by srun, and its processes inherit that step's variables, so the
// innermost launcher comes first. Its only process starts its ranks locally.
Launcher detect_launcher() {
  const Launcher pmix{"PMIx", &pmix_library, join_pmix};
  const Launcher pmi{"PMI", nullptr, join_pmi};
  if (is_set("POLLAB_JOIN_DIR") &&
      (is_set("POLLAB_PROCESS") || is_set("POLLAB_PROCESSES") || !is_set("SLURM_STEP_NUM_TASKS")))
    return {"directory", nullptr, join_directory};

  if (environment_number("OMPI_COMM_WORLD_SIZE") == 1) return {};
  if (is_set("OMPI_COMM_WORLD_SIZE") && is_set("PMIX_RANK")) return pmix;
  if (is_set("PMI_PORT")) return pmi;
  if (environment_number("PMI_SIZE") == 1) return {};
  if (is_set("PMI_FD"))
    return is_set(pmi2_library.variable) ? Launcher{"PMI-2", &pmi2_library, join_pmi2} : pmi;
  if (is_set("PMIX_RANK") && environment_number("SLURM_STEP_NUM_TASKS") != 1) return pmix;
  return detect_slurm_step();
}

}  // namespace

std::unique_ptr<ProcessManager> join_launcher() {
  const Launcher launcher = detect_launcher();
  if (!launcher.problem.empty()) throw InputError{launcher.problem};
  if (launcher.join == nullptr) return nullptr;
  std::unique_ptr<ProcessManager> manager = launcher.join();
  manager->allocation.launcher = launcher.name;
  return manager;
}

LauncherCheck check_launcher() {
  const Launcher launcher = detect_launcher();
  LauncherCheck check{launcher.name, launcher.problem};
  check.found += std::string{"; "} + pmix_library.file +
                 (pmix_library.load() != nullptr ? " loads" : " does not load");
  if (launcher.library != nullptr && launcher.library->load() == nullptr)
    check.problem = launcher.library->remedy();
  return check;
}

}  // namespace pollab::launch
