// The built-in traffic patterns. Each is written once, against Endpoint, and checks its payloads.
// docs/reference/workloads.md defines what each one measures.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/measurement.hpp"
#include "pollab/job/job.hpp"

namespace pollab {

class SettingList;

enum class ReceiveStyle : std::uint8_t { named, wildcard, probe };
enum class ProbeStyle : std::uint8_t { wildcard, each_source };
enum class OverlapTransfer : std::uint8_t { message, allreduce, alltoall };
enum class WorkloadStart : std::uint8_t { automatic, cold, steady };

struct StepConfig;

/// `declare_settings` explains each member.
struct WorkloadConfig {
  std::string pattern;  ///< It has no default.
  std::uint64_t bytes = 8;
  std::uint32_t iterations = 100;
  std::uint32_t warmup = 10;

  Rank partner = -1;  ///< A negative one counts back from the end of the job.
  Rank early_peers = 0;
  ReceiveStyle receive = ReceiveStyle::named;
  std::uint32_t unexpected = 0;
  std::uint32_t pause_passes = 16;

  std::uint32_t window = 64;
  Rank pairs = 1;

  Picoseconds delay = std::chrono::milliseconds{1};
  Picoseconds compute{0};
  OverlapTransfer transfer = OverlapTransfer::message;

  ProbeStyle probe = ProbeStyle::wildcard;
  Picoseconds work = std::chrono::microseconds{1};
  double backlog = 1;
  bool replies = false;

  std::uint32_t neighbours = 4;
  std::uint32_t phase_iterations = 50;

  WorkloadStart start = WorkloadStart::automatic;
  double imbalance = 0;
  std::string matrix;
  std::vector<StepConfig> steps;
};

/// One part of an iteration of the pattern "steps".
struct StepConfig {
  std::string name;
  WorkloadConfig workload{.iterations = 1, .warmup = 0, .pause_passes = 0, .backlog = 0};
  std::uint32_t every = 1;
};

/// Declares the "workload." keys, with those of each step that `config` has.
void declare_settings(SettingList& list, WorkloadConfig& config);

/// Throws InputError if the workload cannot run in this job. The message begins with the key.
void check_workload(const WorkloadConfig& config, const JobSpec& spec);

/// The program for every rank of one job. It holds copies of what it needs, and throws RunError on
/// wrong data.
[[nodiscard]] RankMain make_rank_main(const WorkloadConfig& config, const JobSpec& spec);

/// Combines the reports of a job whose status is ok.
[[nodiscard]] Measurement summarize(const WorkloadConfig& config, const JobSpec& spec,
                                    const JobResult& result);

/// The memory that the workload's buffers and queued messages take, over all ranks.
[[nodiscard]] std::uint64_t estimate_workload_bytes(const WorkloadConfig& config,
                                                    const JobSpec& spec);

/// How many peers a typical rank exchanges messages with.
[[nodiscard]] std::uint64_t estimate_peers_per_rank(const WorkloadConfig& config,
                                                    const JobSpec& spec);

/// A key of Measurement::extras.
struct ExtraColumn {
  std::string_view name;
  std::string_view pattern;  ///< The workloads that report it.
  std::string_view help;
};

[[nodiscard]] std::span<const ExtraColumn> extra_columns();

}  // namespace pollab
