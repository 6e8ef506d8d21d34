// Everything that one run needs, with the keys that set it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/experiments/scenario/recorded_program.hpp"
#include "pollab/experiments/workloads/workload.hpp"
#include "pollab/job/job.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab {

inline constexpr Rank max_ranks = 1 << 20;

enum class Backend : std::uint8_t { sim, shm, verbs };

/// In the order of the enumerators.
[[nodiscard]] const std::vector<std::string>& backend_names();
[[nodiscard]] const std::string& backend_name(Backend backend);
/// Throws InputError if there is no such backend.
[[nodiscard]] Backend backend_named(std::string_view name);

/// A user's MPI program, which stands in for a built-in workload.
struct ProgramConfig {
  std::string command;
  /// Of the scenario that gave the command. Empty if it came from the command line.
  std::string folder;
  bool shared_globals = false;
  /// The scenario's strategy libraries, which each real rank loads again.
  std::vector<std::string> plugins;
  RecordedPrograms recorded;
};

struct Point {
  JobSpec job;
  std::uint32_t repetitions = 1;
  PlatformConfig platform;
  VerbsConfig verbs;
  WorkloadConfig workload;
  ProgramConfig program;

  [[nodiscard]] bool runs_program() const { return workload.pattern == "program"; }
};

/// Declares every key of a scenario, with those of the strategies in `point.job.engine`.
void declare_settings(SettingList& list, Point& point);

/// The keys that have no default.
[[nodiscard]] bool is_required_key(std::string_view key);

}  // namespace pollab
