// Finds a user's MPI program, checks what it is linked against, and runs it as processes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pollab/backends/entry/entry.hpp"
#include "pollab/launch/run.hpp"
#include "pollab/mpi/run/elf_file.hpp"

namespace pollab::mpi {

struct Program {
  /// The first word is looked up in PATH, unless it has a slash.
  std::vector<std::string> command;
  /// Keeps standard output free for results.
  bool output_to_stderr = false;
  /// "NAME=value", over this process's own.
  std::vector<std::string> environment;
};

/// If the job is ok and `joined`, each of its reports is a RankReport.
using ProgramResult = launch::ProgramResult;

/// The library, in its folder beside the running `pollab`.
[[nodiscard]] std::filesystem::path library_path();

/// Whether the file names any MPI's library.
[[nodiscard]] bool is_mpi_program(const std::string& path);

struct Executable {
  std::string path;
  /// Nothing for a script.
  std::optional<ElfFile> file;

  /// Throws InputError if there is no such program, or if it needs another MPI.
  explicit Executable(const Program& program);

  /// Whether it names a library that has the MPICH ABI.
  [[nodiscard]] bool links_mpi() const;
  /// Whether it was linked with pollab's library, and not with MPICH's.
  [[nodiscard]] bool built_for_pollab() const;
};

/// The program's environment, and what makes it load this library in the place of MPICH's.
[[nodiscard]] std::vector<std::string> environment_with_library(const Program& program);
/// The RankSettings with which the library opens a rank on that backend.
[[nodiscard]] std::string settings_for_ranks(const BackendEntry& backend, const JobSetup& setup,
                                             const std::vector<std::string>& plugins);

/// Throws InputError if the program cannot be started, or turns out not to use the library.
[[nodiscard]] ProgramResult run_processes(const BackendEntry& backend, const JobSetup& setup,
                                          const std::vector<std::string>& plugins,
                                          const Program& program);

}  // namespace pollab::mpi
