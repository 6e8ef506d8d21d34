// An application's time step: other workloads, one after another, with nothing between them.
#include <algorithm>
#include <deque>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/pattern.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab::workloads {
namespace {

/// The warm-up keeps the beat of the timed iterations, and begins with every step.
bool is_due(const StepConfig& step, Iteration iteration, Iteration first_timed) {
  if (step.every == 0) return false;
  return iteration == 0 || iteration % step.every == first_timed % step.every;
}

void run_steps(Session& session, const std::vector<RankProgram>& programs) {
  const std::vector<StepConfig>& steps = session.config.steps;
  std::deque<Session> sessions;
  for (const StepConfig& step : steps)
    sessions.emplace_back(session, step.workload, mix(session.seed, sessions.size()));

  Context context = first_step_context;
  session.iterate_as_a_whole([&](Iteration iteration) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (!is_due(steps[at], iteration, session.first_timed())) continue;
      session.endpoint.name_phase(steps[at].name);
      session.record_step(
          at, session.duration_of([&] { sessions[at].run_step(programs[at], context++); }));
    }
  });
  for (Session& each : sessions) each.forget_buffers();
}

RankProgram plan_step(const StepConfig& step, const JobSpec& spec) {
  try {
    return step.every > 0 ? plan_job(step.workload, spec) : nullptr;
  } catch (const InputError& error) {
    const std::string cause = error.what();
    throw InputError{cause.starts_with(workload_prefix)
                         ? key_in_step(step.name, cause)
                         : cause + ", in the step \"" + step.name + "\""};
  }
}

RankProgram plan_steps(const WorkloadConfig& config, const JobSpec& spec) {
  if (config.steps.empty()) {
    throw InputError{
        "workload.pattern: \"steps\" needs at least one [[workload.step]] with a pattern of its "
        "own"};
  }
  std::vector<RankProgram> programs;
  for (const StepConfig& step : config.steps) programs.push_back(plan_step(step, spec));
  return [programs](Session& session) { run_steps(session, programs); };
}

Demand steps_demand(const WorkloadConfig& config, const JobSpec& spec) {
  constexpr double peers_to_line_up = 2;
  Demand sum{.peers_per_rank = peers_to_line_up};
  for (const StepConfig& step : config.steps) {
    if (step.every == 0) continue;
    // Its peers may change, and its senders run ahead, for as long as the whole run lasts.
    const std::uint64_t runs = (config.warmup + config.iterations) / step.every + 1;
    WorkloadConfig all_runs = step.workload;
    all_runs.warmup = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(runs * all_runs.iterations, std::uint64_t{1} << 31));
    const Demand own = pattern_of(all_runs).demand(all_runs, spec);
    const auto bytes = static_cast<double>(all_runs.bytes);
    const double eager_bytes = all_runs.bytes <= spec.engine.eager_limit ? bytes : 0;
    sum.queued += own.queued;
    sum.peers_per_rank += own.peers_per_rank;
    sum.other_bytes += own.other_bytes + own.payloads * bytes + own.queued * eager_bytes;
  }
  return sum;
}

}  // namespace

Pattern steps_pattern() {
  return {.name = "steps",
          .help =
              "Each [[workload.step]] in turn, as in an application's time step. A step has a "
              "name, a pattern with its keys, and every = N to run once in N iterations. Its keys "
              "are set as workload.step.NAME.KEY.",
          .timed_as_a_whole = true,
          .plan = plan_steps,
          .demand = steps_demand};
}

}  // namespace pollab::workloads
