#include "pollab/mpi/run/program.hpp"

#include <algorithm>
#include <cstdlib>

#include "pollab/engine/errors.hpp"
#include "pollab/job/command_parts.hpp"
#include "pollab/mpi/host/rank_settings.hpp"

namespace pollab::mpi {
namespace {

namespace fs = std::filesystem;

constexpr const char* rebuild_remedy = "build it with pollab-mpicc or pollab-mpicxx";

bool has_mpich_abi(const std::string& library) {
  return library == "libmpi.so.12" || library == "libmpich.so.12";
}

bool is_another_mpi(const std::string& library) {
  const auto is = [&](const char* name) { return library.starts_with(name); };
  return !has_mpich_abi(library) &&
         (is("libmpi.so") || is("libmpich.so") || is("libmpi_abi.so") || is("libsimgrid.so"));
}

/// Puts `first` before what the variable lists already, there or in this process's environment.
void prepend(std::vector<std::string>& environment, const char* variable,
             const std::string& first) {
  const std::string start = std::string{variable} + "=";
  const char* inherited = std::getenv(variable);
  std::string rest = inherited != nullptr ? inherited : "";
  for (const std::string& entry : environment) {
    if (entry.starts_with(start)) rest = entry.substr(start.size());
  }
  std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(start); });
  environment.push_back(start + first + (rest.empty() ? "" : ":" + rest));
}

}  // namespace

fs::path library_path() {
  const fs::path path =
      (fs::read_symlink("/proc/self/exe").parent_path() / POLLAB_MPI_HOME_FROM_BIN / "libmpi.so.12")
          .lexically_normal();
  if (!fs::exists(path))
    throw InputError{path.string() + " is missing; build or install all of pollab again"};
  return path;
}

Executable::Executable(const Program& program)
    : path(find_executable(program.command.at(0))), file(ElfFile::read(path)) {
  if (!file) return;
  for (const std::string& library : file->dynamic_strings(DT_NEEDED)) {
    if (is_another_mpi(library)) {
      throw InputError{path + " is linked against another MPI (" + library + "); " +
                       rebuild_remedy + ", or add --backend device"};
    }
  }
}

bool is_mpi_program(const std::string& path) {
  const std::optional<ElfFile> file = ElfFile::read(path);
  return file && std::ranges::any_of(file->dynamic_strings(DT_NEEDED), [](const auto& library) {
           return has_mpich_abi(library) || is_another_mpi(library);
         });
}

bool Executable::links_mpi() const {
  return file && std::ranges::any_of(file->dynamic_strings(DT_NEEDED), has_mpich_abi);
}

bool Executable::built_for_pollab() const {
  if (!file) return false;
  // Build systems may drop the flags that define the mark. The library has main exported anyway.
  return file->symbol("pollab_image") ||
         (file->exported("main") &&
          std::ranges::count(file->dynamic_strings(DT_NEEDED), "libmpich.so.12") == 0);
}

std::vector<std::string> environment_with_library(const Program& program) {
  const Executable executable{program};
  const fs::path library = library_path();
  std::vector<std::string> environment = program.environment;
  prepend(environment, "LD_LIBRARY_PATH", library.parent_path());
  // That is enough for a program that names the library itself, and has no DT_RPATH. An audit slows
  // the calls between libraries under older loaders, so only the others get one.
  if (!executable.links_mpi() || !executable.file->dynamic_strings(DT_RPATH).empty()) {
    prepend(environment, "LD_AUDIT", library.parent_path() / "loader_audit.so");
    environment.push_back("POLLAB_MPI_LIBRARY=" + library.string());
  }
  return environment;
}

std::string settings_for_ranks(const BackendEntry& backend, const JobSetup& setup,
                               const std::vector<std::string>& plugins) {
  RankSettings settings{
      .backend = std::string{backend.name}, .plugins = plugins, .engine = setup.job.engine};
  if (backend.processes.encode_settings != nullptr)
    settings.backend_settings = backend.processes.encode_settings(setup);
  return settings.encode();
}

ProgramResult run_processes(const BackendEntry& backend, const JobSetup& setup,
                            const std::vector<std::string>& plugins, const Program& program) {
  const Executable executable{program};
  ProgramResult result = backend.processes.run(
      setup, {program.command, environment_with_library(program),
              settings_for_ranks(backend, setup, plugins), program.output_to_stderr});
  if (!result.joined && result.exit_status == 0 && !executable.links_mpi()) {
    throw InputError{
        executable.path +
        " never joined the job in pollab's MPI_Init. If it starts the MPI program, have it leave " +
        "descriptors open (close_fds=False in Python). If it uses another MPI, " + rebuild_remedy};
  }
  return result;
}

}  // namespace pollab::mpi
