#include "pollab/backends/sim/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "pollab/backends/sim/path/recorder.hpp"
#include "pollab/backends/sim/rank.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/hang_report.hpp"

namespace pollab::sim {

Cluster::Cluster(const JobSpec& job, const PlatformConfig& config, ChildReport& report)
    : spec(job),
      platform(config),
      layout(config, job.ranks, job.ranks_per_node),
      costs(config.hardware, job.engine.ring_layout, layout),
      prefetches(job.ranks >= least_ranks_to_prefetch),
      simgrid(config, layout.adapters()),
      kernel(simgrid, config, report.vitals().running_rank),
      network(kernel, simgrid.topology(), config, layout, *this),
      memory(kernel, layout, config.hardware),
      report_(report),
      reports_(static_cast<std::size_t>(job.ranks)) {
  if (!config.trace.path.empty()) trace = std::make_unique<Trace>(config.trace, job.ranks);
  if (config.records_critical_path) paths = std::make_unique<PathRecorder>(kernel, network);
}

Cluster::~Cluster() = default;

// A node's ranks take its cores in turn, and then its progress threads do.
Thread::Placement Cluster::place(Rank rank, bool is_progress_thread) {
  const auto ranks_here = static_cast<std::uint32_t>(ranks_beside(rank) + 1);
  const std::uint32_t threads =
      spec.engine.progress_thread == ProgressThread::off ? ranks_here : 2 * ranks_here;
  const std::uint32_t cores = platform.cores_per_node > 0 ? platform.cores_per_node : threads;
  const std::uint32_t core =
      (static_cast<std::uint32_t>(layout.slot_of(rank)) + (is_progress_thread ? ranks_here : 0)) %
      cores;
  const std::uint64_t core_id = static_cast<std::uint64_t>(layout.node_of(rank)) << 32 | core;

  Thread::Placement placement{
      .track = {rank, is_progress_thread},
      .noise = {platform.noise_period, platform.noise_duration, spec.seed, core_id},
      .trace = trace != nullptr && trace->shows(rank) ? trace.get() : nullptr};
  if (core + cores < threads) {
    placement.shared_core = &shared_cores_.try_emplace(core_id, platform.hardware).first->second;
  }
  return placement;
}

std::span<SimRank> Cluster::ranks() const {
  return {ranks_, static_cast<std::size_t>(spec.ranks)};
}

void Cluster::run(const RankMain& rank_main) {
  rank_main_ = &rank_main;
  kernel.reserve_stacks(thread_count(spec));
  ranks_ = std::allocator<SimRank>{}.allocate(static_cast<std::size_t>(spec.ranks));
  for (Rank rank = 0; rank < spec.ranks; ++rank)
    std::construct_at(ranks_ + rank, *this, rank)->fabric.host().start();
  kernel.run([this] { end(JobStatus::hang, describe_waits()); });
}

void Cluster::run_rank(Rank rank) {
  try {
    Endpoint& endpoint = this->rank(rank).open_endpoint();
    reports_[static_cast<std::size_t>(rank)] = (*rank_main_)(endpoint);
    endpoint.finalize();
  } catch (const InputError& error) {
    report_.refuse(error.what());
  } catch (const std::bad_alloc&) {
    end(JobStatus::error, fmt::format("the simulator ran out of memory in rank {}", rank));
  } catch (const std::exception& error) {
    end(JobStatus::error, fmt::format("rank {}: {}", rank, error.what()));
  }
  if (++finished_ranks_ == spec.ranks) end(JobStatus::ok, "");
  SimRank& finished = this->rank(rank);
  finished.reception.finished_at = finished.fabric.now();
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
    if (paths != nullptr) result.paths = paths->finish();
    if (!warning_.empty()) fmt::print(stderr, "{}\n", warning_);
  } else if (!warning_.empty()) {
    result.diagnosis += "\n" + warning_;
  }
  report_.deliver(result);
}

void Cluster::on_arrival(Parcel& parcel, Picoseconds now) {
  last_arrival_at = now;
  if (gauge_ != nullptr) gauge_->set_simulated_time(now);
  rank(parcel.to).reception.on_arrival(WorkRequest::of(parcel), now);
}

void Cluster::move_data(Rank initiator, Rank target, const Transfer& transfer, bool is_read) const {
  const Copy copy = memory_keys.copy_for(initiator, target, transfer, is_read);
  // Third ranks may look at a window, and the engine does at what it has read from one.
  if (copy.from.empty() || memory_keys.is_window(transfer.remote.key)) return copy.carry_out();
  LateCopies::copy(copy, rank(is_read ? target : initiator).fabric.host().late_copies,
                   rank(is_read ? initiator : target).fabric.host().late_copies);
}

void Cluster::end_journey(const WorkRequest& request) const {
  paths->end_journey(request);
}

void Cluster::prefetch_for(const Parcel& parcel) const {
  if (!prefetches) return;
  prefetch_bytes(&static_cast<const WorkRequest&>(parcel).verb, 2 * host_line_bytes);
  rank(parcel.to).prefetch_for_arrival();
  rank(parcel.from).outbox.prefetch_for_acknowledgement();
  if (paths != nullptr) paths->prefetch_for_arrival(static_cast<const WorkRequest&>(parcel));
}

void Cluster::note_idle_loop() {
  // Looking at every rank is paid for by as many calls.
  if (++idle_loops_ < ranks().size() || requests_in_flight > 0) return;
  idle_loops_ = 0;
  std::optional<Rank> testing;
  for (SimRank& one : ranks()) {
    if (one.is_stuck()) continue;
    if (!one.tests.is_stuck()) return;
    if (!testing) testing = one.fabric.rank();
  }
  if (testing) end_as_timeout(*testing);
  end(JobStatus::hang, describe_waits());
}

bool Cluster::looks_hung() const {
  return requests_in_flight == 0 && std::ranges::all_of(ranks(), [](SimRank& one) {
           return one.tests.looks_endless() || one.is_stuck();
         });
}

void Cluster::warn(const std::string& text) {
  warning_ += (warning_.empty() ? "" : "\n") + text;
}

void Cluster::show_waits_once(std::uint64_t tests) {
  if (std::exchange(has_shown_waits_, true)) return;
  fmt::print(
      stderr,
      "note: the ranks have tested or probed {} times with no delivery anywhere. If this is a "
      "hang, a lower engine.stall_timeout ends it sooner. So far:\n{}\n",
      tests, describe_waits());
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
  for (SimRank& one : ranks()) waits.push_back(one.describe_wait());
  return hang_report(waits);
}

}  // namespace pollab::sim
