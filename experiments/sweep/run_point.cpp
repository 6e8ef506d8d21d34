#include "pollab/experiments/sweep/run_point.hpp"

#include <fmt/core.h>

#include <array>

#include "pollab/backends/entry/payloads.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/pinned.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/device_workload.hpp"
#include "pollab/experiments/sweep/program.hpp"
#include "pollab/experiments/sweep/replay.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace {

std::string exceeded_limit(const PlatformConfig& platform, const Footprint& node) {
  if (platform.max_queue_pairs > 0 && node.queue_pairs > platform.max_queue_pairs) {
    return fmt::format("a node needs {} queue pairs, and platform.max_queue_pairs is {}",
                       node.queue_pairs, platform.max_queue_pairs);
  }
  if (platform.node_memory > 0 && node.pinned_bytes > platform.node_memory) {
    const std::string parts = describe_pinned(node);
    return fmt::format("a node pins {:.1f} MiB, and platform.node_memory is {:.1f} MiB{}",
                       mebibytes(node.pinned_bytes), mebibytes(platform.node_memory),
                       parts.empty() ? "" : "; it holds " + parts);
  }
  return "";
}

/// Samples give the shares of the time, but not their exact sum.
void spread_samples_over_region(Measurement& measurement) {
  Counters& spent = measurement.counters;
  const std::array parts{&spent.polling_ps, &spent.matching_ps,  &spent.copying_ps,
                         &spent.posting_ps, &spent.computing_ps, &spent.sleeping_ps};
  std::uint64_t sampled_ps = 0;
  for (const std::uint64_t* part : parts) sampled_ps += *part;
  std::uint64_t region_ps = measurement.rank_time_ps;
  for (std::uint64_t* part : parts) {
    if (*part == 0) continue;
    const long double share = static_cast<long double>(*part) / sampled_ps;
    sampled_ps -= *part;
    *part = static_cast<std::uint64_t>(share * region_ps);
    region_ps -= *part;
  }
}

/// The clocks of CPU time are not read at the very moments that bound the region.
void hold_cpu_time_to_region(Measurement& measurement, const EngineConfig& engine) {
  const std::uint64_t threads = engine.progress_thread == ProgressThread::off ? 1 : 2;
  if (measurement.counters.cpu_busy_ps <= threads * measurement.rank_time_ps) return;
  measurement.counters.cpu_busy_ps = threads * measurement.rank_time_ps;
  measurement.cpu_busy_fraction = static_cast<double>(threads);
}

std::uint64_t working_set_of_workload(const Point& point) {
  return workloads::computes(point.workload) ? point.job.working_set_bytes : 0;
}

workloads::Payloads payloads_of(const Point& point, Backend backend) {
  return leaves_out_payloads(point, *backend) ? workloads::Payloads::left_out
                                              : workloads::Payloads::checked;
}

}  // namespace

void check_point(const Point& point, Backend backend) {
  require_backend(backend);
  if (point.replays()) require_workloads(backend);
  if (point.replays()) return check_point(program_of_replay(point, backend), backend);
  if (point.runs_program()) {
    try {
      check_program(point, backend);
    } catch (const InputError& error) {
      throw InputError(std::string{"workload.command: "} + error.what());
    }
  }
  backend->check_job(point);
}

std::uint64_t estimate_point_bytes(const Point& point, Backend backend) {
  require_backend(backend);
  if (Copies{backend}.count() > 1) return 0;  // The ranks are spread over other machines.
  // What a program itself allocates cannot be known beforehand.
  if (is_whole_program(point.workload.pattern)) return backend->estimate_bytes(point, std::nullopt);
  const std::uint64_t touching_ranks =
      backend->capabilities.simulates ? 0 : static_cast<std::uint64_t>(point.job.ranks);
  return estimate_workload_bytes(point.workload, point.job, payloads_of(point, backend)) +
         touching_ranks * working_set_of_workload(point) +
         backend->estimate_bytes(point, estimate_peers_per_rank(point.workload, point.job));
}

JobResult run_on_backend(const JobSetup& setup, Backend backend, const RankMain& rank_main) {
  require_workloads(backend);
  return backend->run_job(setup, rank_main);
}

RunOutcome run_point(const Point& point, Backend backend) {
  if (point.replays()) return run_point(program_of_replay(point, backend), backend);
  if (point.runs_program()) return run_program(point, backend, ProgramOutput::to_stderr).outcome;
  if (backend->capabilities.runs_own_library) return run_workload_on_device(point, backend);
  JobSetup setup = point;
  setup.loops_only_wait = true;
  setup.job.reports_to_lead_only = true;
  // In a workload that does not compute, the untimed pauses must not cool the caches either.
  setup.job.working_set_bytes = working_set_of_workload(point);
  const JobResult job = run_on_backend(
      setup, backend, make_rank_main(point.workload, setup.job, payloads_of(point, backend)));
  return shared_outcome_of(point, backend, job,
                           [&] { return summarize(point.workload, point.job, job); });
}

RunOutcome shared_outcome_of(const Point& point, Backend backend, const JobResult& job,
                             const std::function<Measurement()>& measure) {
  if (job.status != JobStatus::ok) return outcome_of(point, backend, job, {});
  const Copies copies{backend};
  if (copies.count() == 1) return outcome_of(point, backend, job, measure());
  RunOutcome own;
  const std::string shared = copies.lead_does([&] {
    own = outcome_of(point, backend, job, measure());
    // The map grows with the job, and only the lead shows or saves it.
    RunOutcome brief = own;
    brief.measurement.traffic = {};
    return outcome_to_json(brief);
  });
  return copies.is_lead() ? own : outcome_from_json(std::string_view{shared});
}

RunOutcome outcome_of(const Point& point, Backend backend, const JobResult& job,
                      Measurement measurement) {
  RunOutcome outcome{.status = job.status,
                     .diagnosis = job.diagnosis,
                     .ranks_per_node = job.ranks_per_node,
                     .crowded = job.crowded,
                     .device = job.device,
                     .notes = job.notes};
  if (backend->notes_on_platform_file != nullptr && point.platform.topology_is_file()) {
    outcome.platform_notes = backend->notes_on_platform_file(point.platform);
  }
  if (job.status != JobStatus::ok) return outcome;
  outcome.exceeded_limit = exceeded_limit(point.platform, measurement.node_footprint);
  if (backend->capabilities.samples_time_split) {
    spread_samples_over_region(measurement);
    hold_cpu_time_to_region(measurement, point.job.engine);
  }
  outcome.measurement = std::move(measurement);
  return outcome;
}

}  // namespace pollab
