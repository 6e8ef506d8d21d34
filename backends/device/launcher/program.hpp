// Runs a program, with the library that it was built with, on the simulated device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/simulation/run.hpp"
#include "pollab/backends/entry/entry.hpp"
#include "pollab/job/command_parts.hpp"

namespace pollab::device {

struct Program {
  /// Each has its number of ranks, and a path as its first word.
  std::vector<CommandPart> parts;
  /// "NAME=value", over this process's own.
  std::vector<std::string> environment;
  /// Keeps standard output free for results.
  bool output_to_stderr = false;
  /// For `launch::Bootstrap::settings`, should its library turn out to be pollab's.
  std::string rank_settings;
};

struct ProgramResult {
  DeviceResult run;
  /// What the ranks turned out to load, as in "Open MPI over openib".
  std::string library;
  /// Of that library's files. Empty if the program uses verbs alone.
  std::string checksum;
};

// Each of these throws InputError if the program cannot be started.
void check_job(const JobSetup& setup);
void check_program(const JobSetup& setup, const Program& program);
[[nodiscard]] ProgramResult run_program(const JobSetup& setup, const Program& program);

[[nodiscard]] std::uint64_t estimate_bytes(const JobSetup& setup,
                                           std::optional<std::uint64_t> peers);
[[nodiscard]] std::vector<Finding> examine(const JobSetup& setup);

/// The compiler's flags with which a library's code is charged for as it runs.
[[nodiscard]] std::string counting_flags();

}  // namespace pollab::device
