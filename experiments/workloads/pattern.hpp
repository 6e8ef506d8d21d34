// The workloads that workload.pattern can name.
#pragma once

#include <functional>
#include <span>

#include "pollab/experiments/workloads/session.hpp"

namespace pollab::workloads {

/// What a job takes of its host. Reals, because the products can pass 64 bits.
struct Demand {
  double payloads = 0;  ///< Buffers of workload.bytes, over all ranks.
  double queued = 0;    ///< Messages that may be in flight or unexpected at once.
  double peers_per_rank = 1;
  double other_bytes = 0;  ///< For messages that are not of workload.bytes.
};

using RankProgram = std::function<void(Session&)>;

struct Pattern {
  std::string_view name;
  std::string_view help;
  Rank least_ranks = 1;
  /// Whether a Pacer makes its samples independent, so that they have a standard error.
  bool paced = false;
  bool reports_message_rate = false;
  /// Whether it has any computation for workload.working_set to apply to.
  bool computes = true;
  /// Whether it calls `iterate_as_a_whole`. Its time is then the slowest rank's, and it starts in
  /// the steady state by default.
  bool timed_as_a_whole = false;
  /// Works out, once for the job, what all ranks share. Throws InputError, beginning with the key,
  /// if the settings do not fit the job.
  RankProgram (*plan)(const WorkloadConfig& config, const JobSpec& spec) = nullptr;
  Demand (*demand)(const WorkloadConfig& config, const JobSpec& spec) = nullptr;
};

/// A value for Pattern::plan, where there is nothing to work out.
template <void (*run)(Session&)>
RankProgram without_plan(const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
  return run;
}

/// Throws InputError unless workload.partner is a rank other than 0.
void check_partner(const WorkloadConfig& config, const JobSpec& spec);

[[nodiscard]] std::span<const Pattern> patterns();
/// Throws InputError if there is no such built-in pattern.
[[nodiscard]] const Pattern& pattern_of(const WorkloadConfig& config);
/// The pattern's plan, if the job has enough ranks for it.
RankProgram plan_job(const WorkloadConfig& config, const JobSpec& spec);
/// As those of workload.hpp, which check their payloads.
[[nodiscard]] RankMain make_rank_main(const WorkloadConfig& config, const JobSpec& spec,
                                      Payloads payloads);
[[nodiscard]] std::uint64_t estimate_workload_bytes(const WorkloadConfig& config,
                                                    const JobSpec& spec, Payloads payloads);
/// Whether workload.working_set applies to it, or to one of its steps.
[[nodiscard]] bool computes(const WorkloadConfig& config);

Pattern pingpong_pattern();
Pattern pingpong_all_pattern();
Pattern bandwidth_pattern();
Pattern halo_pattern();
Pattern allreduce_pattern();
Pattern alltoall_pattern();
Pattern barrier_pattern();
Pattern bcast_pattern();
Pattern incast_pattern();
Pattern wrong_wait_pattern();
Pattern flood_pattern();
Pattern late_sender_pattern();
Pattern late_receiver_pattern();
Pattern overlap_pattern();
Pattern probe_loop_pattern();
Pattern passive_lock_pattern();
Pattern phases_pattern();
Pattern compute_pattern();
Pattern matrix_pattern();
Pattern steps_pattern();

}  // namespace pollab::workloads
