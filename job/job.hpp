// What all backends share: each runs a function on every rank of a job, and says how that ended.
//
// A backend's `run_job(spec, its own config, rank_main)` may be called many times in one process,
// and survives whatever the ranks do. It throws InputError if the job cannot be set up.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pollab/engine/config.hpp"
#include "pollab/engine/endpoint.hpp"
#include "pollab/job/critical_path.hpp"

namespace pollab {

struct JobSpec {
  Rank ranks = 2;
  /// Consecutive ranks share a node. Zero means one to a node, or a launcher's real placement.
  Rank ranks_per_node = 0;
  std::uint64_t seed = 1;
  EngineConfig engine;
  /// The memory that a rank touches while it computes. Zero leaves its caches warm.
  std::uint64_t working_set_bytes = 0;
  /// Under a launcher, the other copies get no reports. To give all to each takes N squared bytes.
  bool reports_to_lead_only = false;
};

/// A rank's program. What it returns reaches the caller of `run_job`; nothing else does, since it
/// may run in another process. The backend finalizes afterwards, unless the program has.
using RankMain = std::function<std::string(Endpoint&)>;

enum class JobStatus : std::uint8_t { ok, hang, error };

struct JobResult {
  JobStatus status = JobStatus::ok;
  /// Why it is not ok, naming ranks.
  std::string diagnosis;
  /// What each rank returned, if the status is ok.
  std::vector<std::string> reports;
  /// The most ranks that shared a node.
  Rank ranks_per_node = 1;
  /// Whether some real machine had more of the job's threads than CPUs for them.
  bool crowded = false;
  /// On verbs: the lead's port, and what else about it decides the times.
  std::string device;
  /// Only from a simulator that was asked for them.
  RecordedPaths paths;
  /// What about the place where real ranks ran bears on their times, each as a clause.
  std::vector<std::string> notes;
};

}  // namespace pollab
