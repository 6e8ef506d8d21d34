#include "pollab/experiments/sweep/batch_watch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace {

/// Roughly, in messages. Of a program, only the number of ranks is known.
double expected_work(const Point& point) {
  constexpr double starting_a_rank = 20;
  const double start = starting_a_rank * point.job.ranks;
  const WorkloadConfig& workload = point.workload;
  if (is_whole_program(workload.pattern)) return start;
  const workloads::Demand demand = workloads::pattern_of(workload).demand(workload, point.job);
  const double iterations = static_cast<double>(workload.warmup) + workload.iterations;
  return start + std::max(demand.payloads, demand.queued) * iterations;
}

/// Null if there is no memory for it.
std::shared_ptr<RunGauge> make_shared_gauge() {
  void* memory =
      mmap(nullptr, sizeof(RunGauge), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  return {new (memory) RunGauge, [](RunGauge* gauge) { munmap(gauge, sizeof *gauge); }};
}

}  // namespace

BatchWatch::BatchWatch(std::size_t runs, const std::function<Point(std::size_t)>& point_at,
                       Backend backend)
    : simulates_(backend->capabilities.simulates) {
  if (!run_watch().tick) return;
  for (std::size_t position = 0; position < runs; ++position)
    all_work_ += work_.emplace_back(expected_work(point_at(position)));
  current_ = this;
}

BatchWatch::~BatchWatch() {
  current_ = nullptr;
  run_watch().gauge = nullptr;
}

void BatchWatch::begin(std::size_t position) {
  if (work_.empty()) return;
  run_watch().gauge = (running_[position] = simulates_ ? make_shared_gauge() : nullptr).get();
}

void BatchWatch::end(std::size_t position) {
  if (work_.empty()) return;
  run_watch().gauge = nullptr;
  ++ended_;
  if (running_.erase(position) > 0) {
    ended_work_ += work_[position];
  } else {
    all_work_ -= work_[position];
  }
}

std::optional<BatchState> BatchWatch::current_state() {
  return current_ != nullptr ? std::optional{current_->state()} : std::nullopt;
}

BatchState BatchWatch::state() const {
  BatchState state{.runs = work_.size(), .ended = ended_, .began = began_};
  double done = ended_work_;
  bool is_known = done > 0;
  for (const auto& [position, gauge] : running_) {
    if (gauge == nullptr) continue;
    const std::optional<double> share = gauge->share_done();
    is_known |= share.has_value();
    done += share.value_or(0) * work_[position];
    if (running_.size() == 1) state.simulated_time = gauge->simulated_time();
  }
  if (is_known) state.share_done = std::min(done / all_work_, 1.0);
  return state;
}

}  // namespace pollab
