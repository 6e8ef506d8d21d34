// Everything that one run needs, with the keys that set it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/backends/registry/registry.hpp"
#include "pollab/experiments/scenario/recorded_program.hpp"
#include "pollab/experiments/workloads/workload.hpp"

namespace pollab {

inline constexpr Rank max_ranks = 1 << 20;

/// A user's MPI program or its trace, which stands in for a built-in workload.
struct ProgramConfig {
  std::string command;
  /// Of the scenario that gave the command. Empty if it came from the command line.
  std::string folder;
  bool shared_globals = false;
  /// The scenario's strategy libraries, which each real rank loads again.
  std::vector<std::string> plugins;
  RecordedPrograms recorded;
  /// "NAME=value", over the caller's own.
  std::vector<std::string> environment;
  /// As it was written. In a point that a Plan gives, the absolute path.
  std::string trace;
};

struct Point : JobSetup {
  std::uint32_t repetitions = 1;
  WorkloadConfig workload;
  ProgramConfig program;
  /// Only rules read it.
  std::string case_name;

  [[nodiscard]] bool runs_program() const { return workload.pattern == "program"; }
  [[nodiscard]] bool replays() const { return workload.pattern == "replay"; }
};

/// Declares every key of a scenario, with those of the strategies in `point.job.engine`.
void declare_settings(SettingList& list, Point& point);

/// Whether the ranks of this pattern are an MPI program, which runs once and is timed as a whole.
[[nodiscard]] inline bool is_whole_program(std::string_view pattern) {
  return pattern == "program" || pattern == "replay";
}

/// The keys that have no default.
[[nodiscard]] bool is_required_key(std::string_view key);

}  // namespace pollab
