#include "pollab/backends/sim/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "pollab/backends/sim/fabric.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/hang_report.hpp"

namespace pollab::sim {

Cluster::Cluster(const JobSpec& job, const PlatformConfig& config, Outcome& outcome)
    : spec(job),
      platform(config),
      costs(config.hardware, job.engine.ring_layout, job.ranks, job.ranks_per_node),
      simgrid(config, static_cast<Node>((job.ranks - 1) / job.ranks_per_node + 1)),
      kernel(simgrid, config, outcome.vitals().running_rank),
      network(kernel, simgrid.topology(), config, job.ranks, job.ranks_per_node, *this),
      outcome_(outcome),
      reports_(static_cast<std::size_t>(job.ranks)) {
  if (!config.trace.path.empty()) trace = std::make_unique<Trace>(config.trace, job.ranks);
}

Cluster::~Cluster() = default;

// A node's ranks take its cores in turn, and then its progress threads do.
Thread::Placement Cluster::place(Rank rank, bool is_progress_thread) {
  const Rank first_rank = rank - rank % spec.ranks_per_node;
  const auto ranks_here =
      static_cast<std::uint32_t>(std::min(spec.ranks_per_node, spec.ranks - first_rank));
  const std::uint32_t threads =
      spec.engine.progress_thread == ProgressThread::off ? ranks_here : 2 * ranks_here;
  const std::uint32_t cores = platform.cores_per_node > 0 ? platform.cores_per_node : threads;
  const std::uint32_t core =
      (static_cast<std::uint32_t>(rank - first_rank) + (is_progress_thread ? ranks_here : 0)) %
      cores;
  const std::uint64_t core_id = std::uint64_t{network.node_of(rank)} << 32 | core;

  Thread::Placement placement{
      .track = {rank, is_progress_thread},
      .noise = {platform.noise_period, platform.noise_duration, spec.seed, core_id},
      .trace = trace != nullptr && trace->shows(rank) ? trace.get() : nullptr};
  if (core + cores < threads) {
    placement.shared_core = &shared_cores_.try_emplace(core_id, platform.hardware).first->second;
  }
  return placement;
}

void Cluster::run(const RankMain& rank_main) {
  for (Rank rank = 0; rank < spec.ranks; ++rank) {
    fabrics_.push_back(std::make_unique<SimFabric>(*this, rank));
    fabrics_.back()->start([this, rank, &rank_main] { run_rank(rank, rank_main); });
  }
  // Threads that share a core or a lock affect each other at once.
  if (shared_cores_.empty() && spec.engine.progress_thread == ProgressThread::off) {
    kernel.allow_batches(network.lookahead());
  }
  kernel.run([this] { end(JobStatus::hang, describe_waits()); });
}

void Cluster::run_rank(Rank rank, const RankMain& rank_main) {
  try {
    Endpoint& endpoint = fabric(rank).open_endpoint();
    reports_[static_cast<std::size_t>(rank)] = rank_main(endpoint);
    endpoint.finalize();
  } catch (const InputError& error) {
    outcome_.refuse(error.what());
  } catch (const std::bad_alloc&) {
    end(JobStatus::error, fmt::format("the simulator ran out of memory in rank {}", rank));
  } catch (const std::exception& error) {
    end(JobStatus::error, fmt::format("rank {}: {}", rank, error.what()));
  }
  if (++finished_ranks_ == spec.ranks) end(JobStatus::ok, "");
}

void Cluster::end(JobStatus status, const std::string& diagnosis) {
  JobResult result{.status = status, .diagnosis = diagnosis};
  try {
    if (trace != nullptr) trace->close();
  } catch (const RunError& error) {
    if (status == JobStatus::ok) result = {.status = JobStatus::error, .diagnosis = error.what()};
  }
  if (result.status == JobStatus::ok) {
    result.reports = std::move(reports_);
    if (!stretch_warning_.empty()) fmt::print(stderr, "{}\n", stretch_warning_);
  } else if (!stretch_warning_.empty()) {
    result.diagnosis += "\n" + stretch_warning_;
  }
  outcome_.deliver(result);
}

void Cluster::on_arrival(Parcel& parcel, Picoseconds now) {
  last_arrival_at = now;
  fabric(parcel.to).on_arrival(WorkRequest::of(parcel), now);
}

void Cluster::prefetch_for(const Parcel& parcel) const {
  fabric(parcel.to).prefetch_for_arrival();
  fabric(parcel.from).prefetch_for_acknowledgement();
}

void Cluster::note_idle_loop() {
  // Looking at every rank is paid for by as many calls.
  if (++idle_loops_ < fabrics_.size() || requests_in_flight > 0) return;
  idle_loops_ = 0;
  std::optional<Rank> testing;
  for (const auto& one : fabrics_) {
    if (one->is_stuck()) continue;
    if (one->test_loop() == nullptr || !one->test_loop()->is_stuck()) return;
    if (!testing) testing = one->rank();
  }
  if (testing) end_as_timeout(*testing);
  end(JobStatus::hang, describe_waits());
}

bool Cluster::looks_hung() const {
  return requests_in_flight == 0 && std::ranges::all_of(fabrics_, [](const auto& one) {
           return (one->test_loop() != nullptr && one->test_loop()->looks_endless()) ||
                  one->is_stuck();
         });
}

void Cluster::note_stretch(Rank rank, std::int64_t calls_made) {
  if (!stretch_warning_.empty()) return;
  stretch_warning_ = fmt::format(
      "warning: loops of tests or probes were stretched, first at rank {} after {} empty calls in "
      "a row: one call stood for many. That keeps the time of a loop that only waits or watches "
      "the "
      "clock, but not of one that counts its calls or works between them. To make every call, set "
      "platform.literal_tests=0.",
      rank, calls_made);
}

void Cluster::count_empty_test() {
  constexpr std::uint64_t many_tests = 40'000'000;
  if (std::exchange(deliveries_before_them_, deliveries) != deliveries) empty_tests_ = 0;
  if (++empty_tests_ != many_tests || std::exchange(has_shown_waits_, true)) return;
  fmt::print(
      stderr,
      "note: the ranks have tested or probed {} times with no delivery anywhere. If this is a "
      "hang, a lower engine.stall_timeout ends it sooner. So far:\n{}\n",
      many_tests, describe_waits());
}

void Cluster::end_as_timeout(Rank stalled) {
  end(JobStatus::hang,
      fmt::format(
          "timeout: rank {} tested or probed for {:g} s of simulated time, with no delivery "
          "anywhere (engine.stall_timeout)\n{}",
          stalled, std::chrono::duration<double>{spec.engine.stall_timeout}.count(),
          describe_waits()));
}

std::string Cluster::describe_waits() const {
  std::vector<std::string> waits;
  for (const auto& one : fabrics_) waits.push_back(one->describe_wait());
  return hang_report(waits);
}

}  // namespace pollab::sim
