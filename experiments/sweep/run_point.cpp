#include "pollab/experiments/sweep/run_point.hpp"

#include <fmt/core.h>

#include "pollab/backends/shm/run.hpp"
#include "pollab/backends/sim/run.hpp"
#include "pollab/backends/verbs/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/program.hpp"
#include "pollab/launch/run.hpp"

namespace pollab {
namespace {

/// A real rank holds its whole receive queue, and each ring that it is sure to open.
std::uint64_t real_buffer_bytes(const JobSpec& job) {
  const EngineConfig& engine = job.engine;
  const auto ranks = static_cast<std::uint64_t>(job.ranks);
  std::uint64_t rings = engine.fast_path == FastPath::off ? 0 : engine.idle_rings;
  if (engine.fast_path == FastPath::always) rings += ranks - 1;
  return ranks * (engine.receive_queue_entries * engine.send_payload_bytes() +
                  rings * engine.ring_slots * engine.ring_slot_bytes);
}

std::string exceeded_limit(const PlatformConfig& platform, const Footprint& node) {
  if (platform.max_queue_pairs > 0 && node.queue_pairs > platform.max_queue_pairs) {
    return fmt::format("a node needs {} queue pairs, and platform.max_queue_pairs is {}",
                       node.queue_pairs, platform.max_queue_pairs);
  }
  if (platform.node_memory > 0 && node.pinned_bytes > platform.node_memory) {
    return fmt::format("a node pins {:.1f} MiB, and platform.node_memory is {:.1f} MiB",
                       mebibytes(node.pinned_bytes), mebibytes(platform.node_memory));
  }
  return "";
}

/// A real backend samples where the time goes, which gives the shares but not their exact sum.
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

}  // namespace

void require_backend([[maybe_unused]] Backend backend) {
#if !POLLAB_HAS_SIM
  if (backend == Backend::sim) {
    throw InputError(
        "this pollab was built without the simulator; add --backend shm or --backend "
        "verbs, or install SimGrid (libsimgrid-dev) and build it again");
  }
#endif
#if !POLLAB_HAS_VERBS
  if (backend == Backend::verbs) {
    throw InputError(
        "this pollab was built without the verbs backend; install rdma-core's headers "
        "(libibverbs-dev) and build it again");
  }
#endif
}

void check_point(const Point& point, Backend backend) {
  if (point.runs_program()) {
    try {
      check_program(point, backend);
    } catch (const InputError& error) {
      throw InputError(std::string{"workload.command: "} + error.what());
    }
  }
#if POLLAB_HAS_SIM
  if (backend == Backend::sim) sim::check_job(point.job, point.platform);
#endif
  if (backend == Backend::sim) return;
  launch::check_placement(
      point.job, backend == Backend::shm ? launch::Nodes::one : launch::Nodes::as_specified);
}

std::uint64_t estimate_point_bytes(const Point& point, Backend backend) {
  if (Copies{backend}.count() > 1) return 0;  // The ranks are spread over other machines.
  // What a program itself allocates cannot be known beforehand.
  const bool is_known = !point.runs_program();
  std::uint64_t bytes = is_known ? estimate_workload_bytes(point.workload, point.job) : 0;
  if (backend != Backend::sim) bytes += real_buffer_bytes(point.job);
#if POLLAB_HAS_SIM
  if (backend == Backend::sim) {
    bytes += is_known ? sim::estimate_host_bytes(point.job, point.platform,
                                                 estimate_peers_per_rank(point.workload, point.job))
                      : sim::estimate_host_bytes(point.job, point.platform);
  }
#endif
  return bytes;
}

JobResult run_on_backend(const Point& point, Backend backend, const RankMain& rank_main) {
  require_backend(backend);
#if POLLAB_HAS_SIM
  if (backend == Backend::sim) return sim::run_job(point.job, point.platform, rank_main);
#endif
#if POLLAB_HAS_VERBS
  if (backend == Backend::verbs) return verbs::run_job(point.job, point.verbs, rank_main);
#endif
  return shm::run_job(point.job, rank_main);
}

Outcome run_point(const Point& point, Backend backend) {
  if (point.runs_program()) return run_program(point, backend, ProgramOutput::to_stderr).outcome;
  const JobResult job = run_on_backend(point, backend, make_rank_main(point.workload, point.job));
  const bool ok = job.status == JobStatus::ok;
  return outcome_of(point, backend, job,
                    ok ? summarize(point.workload, point.job, job) : Measurement{});
}

Outcome outcome_of(const Point& point, Backend backend, const JobResult& job,
                   Measurement measurement) {
  Outcome outcome{.status = job.status,
                  .diagnosis = job.diagnosis,
                  .ranks_per_node = job.ranks_per_node,
                  .crowded = job.crowded,
                  .device = job.device};
  if (job.status != JobStatus::ok) return outcome;
  outcome.exceeded_limit = exceeded_limit(point.platform, measurement.node_footprint);
  if (backend != Backend::sim) spread_samples_over_region(measurement);
  outcome.measurement = std::move(measurement);
  return outcome;
}

}  // namespace pollab
