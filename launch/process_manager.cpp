#include "pollab/launch/process_manager.hpp"

#include <dlfcn.h>

#include <cstdlib>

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

Launcher detect_launcher() {
  const auto is_set = [](const char* name) { return !environment_value(name).empty(); };
  const auto count_in = [](const char* name) { return std::atoi(environment_value(name).c_str()); };

  if (is_set("POLLAB_JOIN_DIR")) return {"directory", nullptr, join_directory};
  // A launcher's only process starts its ranks locally, and so needs no library.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (count_in(name) == 1) return {};
    if (is_set(name)) break;
  }
  if (is_set("PMIX_RANK")) return {"PMIx", &pmix_library, join_pmix};
  if (is_set("PMI_FD")) return {"PMI-2", &pmi2_library, join_pmi2};
  if (count_in("SLURM_STEP_NUM_TASKS") > 1) {
    return {.name = "srun without PMI",
            .problem = "srun started " + environment_value("SLURM_STEP_NUM_TASKS") +
                       " processes with no way to find each other; add --mpi=pmix or --mpi=pmi2"};
  }
  return {};
}

}  // namespace

void* ClientLibrary::load() const {
  const std::string chosen = environment_value(variable);
  // Global, because the library's own plug-ins look for its symbols.
  return dlopen(chosen.empty() ? file : chosen.c_str(), RTLD_NOW | RTLD_GLOBAL);
}

std::string ClientLibrary::remedy() const {
  return std::string{"cannot load the launcher's library, "} + file + "; set " + variable +
         " to its path, or choose another --mpi";
}

void* ClientLibrary::symbol(const char* name) const {
  void* library = load();
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) throw InputError{remedy()};
  return found;
}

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
  for (const ClientLibrary* library : {&pmix_library, &pmi2_library}) {
    const bool loads = library->load() != nullptr;
    check.found += std::string{"; "} + library->file + (loads ? " loads" : " does not load");
    if (!loads && library == launcher.library) check.problem = library->remedy();
  }
  return check;
}

}  // namespace pollab::launch
