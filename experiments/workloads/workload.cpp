#include "pollab/experiments/workloads/workload.hpp"

#include <algorithm>
#include <vector>

#include "pollab/engine/collectives/levels.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace workloads {

std::span<const Pattern> patterns() {
  static const Pattern all[] = {
      pingpong_pattern(),      pingpong_all_pattern(), bandwidth_pattern(),
      halo_pattern(),          allreduce_pattern(),    alltoall_pattern(),
      barrier_pattern(),       bcast_pattern(),        incast_pattern(),
      wrong_wait_pattern(),    flood_pattern(),        late_sender_pattern(),
      late_receiver_pattern(), overlap_pattern(),      probe_loop_pattern(),
      phases_pattern(),        compute_pattern(),      matrix_pattern(),
      steps_pattern(),         passive_lock_pattern()};
  return all;
}

const Pattern& pattern_of(const WorkloadConfig& config) {
  for (const Pattern& pattern : patterns()) {
    if (pattern.name == config.pattern) return pattern;
  }
  if (config.pattern.empty())
    throw InputError{"workload.pattern: it has no default; choose one, such as \"pingpong\""};
  std::vector<std::string> names;
  for (const Pattern& pattern : patterns()) names.emplace_back(pattern.name);
  throw InputError{"workload.pattern: there is no built-in workload \"" + config.pattern +
                   "\"; did you mean \"" + nearest_name(config.pattern, names) + "\"?"};
}

void check_partner(const WorkloadConfig& config, const JobSpec& spec) {
  const Rank partner = partner_of(config, spec.ranks);
  if (partner >= 1 && partner < spec.ranks) return;
  const std::string last = std::to_string(spec.ranks - 1);
  throw InputError{"workload.partner: " + std::to_string(config.partner) +
                   " is not a partner for rank 0 in a job of " + std::to_string(spec.ranks) +
                   " ranks; use 1 to " + last + ", or -1 to -" + last + " to count from the end"};
}

RankProgram plan_job(const WorkloadConfig& config, const JobSpec& spec) {
  const Pattern& pattern = pattern_of(config);
  if (spec.ranks < pattern.least_ranks) {
    throw InputError{"ranks: " + config.pattern + " needs at least " +
                     std::to_string(pattern.least_ranks) + " ranks, and the job has " +
                     std::to_string(spec.ranks)};
  }
  return pattern.plan(config, spec);
}

bool computes(const WorkloadConfig& config) {
  if (config.pattern != "steps") return pattern_of(config).computes;
  return std::ranges::any_of(config.steps,
                             [](const StepConfig& step) { return computes(step.workload); });
}

namespace {

/// With its start decided, and without steps that its pattern does not read.
WorkloadConfig as_it_runs(WorkloadConfig config) {
  if (config.pattern != "steps") config.steps.clear();
  if (config.start == WorkloadStart::automatic && config.warmup > 0 &&
      pattern_of(config).timed_as_a_whole)
    config.start = WorkloadStart::steady;
  if (config.start == WorkloadStart::steady)
    config.warmup = std::max(config.warmup, least_steady_warmup);
  return config;
}

}  // namespace
}  // namespace workloads

void check_workload(const WorkloadConfig& config, const JobSpec& spec) {
  workloads::plan_job(config, spec);
}

RankMain make_rank_main(const WorkloadConfig& config, const JobSpec& spec) {
  return make_rank_main(config, spec, workloads::Payloads::checked);
}

RankMain workloads::make_rank_main(const WorkloadConfig& config, const JobSpec& spec,
                                   Payloads payloads) {
  return [program = plan_job(config, spec), config = as_it_runs(config), payloads, seed = spec.seed,
          working_set = spec.working_set_bytes,
          nodes = std::make_shared<collectives::NodeMap>()](Endpoint& own) {
    Buffers buffers{payloads};
    Session session{own, config, seed, working_set, nodes, buffers};
    program(session);
    return session.finish();
  };
}

std::uint64_t estimate_workload_bytes(const WorkloadConfig& config, const JobSpec& spec) {
  return estimate_workload_bytes(config, spec, workloads::Payloads::checked);
}

std::uint64_t workloads::estimate_workload_bytes(const WorkloadConfig& config, const JobSpec& spec,
                                                 Payloads payloads) {
  constexpr double queue_entry_bytes = 200;
  constexpr double report_copies = 3;  // The rank's, the backend's and the caller's.
  constexpr double most_bytes = 1e18;

  const Demand demand = pattern_of(config).demand(config, spec);
  const double kept = payloads == Payloads::checked ? 1 : 0;
  const double bytes = kept * static_cast<double>(config.bytes);
  const double eager_bytes = config.bytes <= spec.engine.eager_limit ? bytes : 0;
  const double reports = report_copies * spec.ranks * sizeof(Report::Totals);
  return static_cast<std::uint64_t>(std::min(
      most_bytes, demand.payloads * bytes + demand.queued * (queue_entry_bytes + eager_bytes) +
                      kept * demand.other_bytes + reports));
}

std::uint64_t estimate_peers_per_rank(const WorkloadConfig& config, const JobSpec& spec) {
  const double peers = workloads::pattern_of(config).demand(config, spec).peers_per_rank;
  return static_cast<std::uint64_t>(std::min(peers, spec.ranks - 1.0));
}

}  // namespace pollab
