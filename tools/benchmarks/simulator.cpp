// The simulator's own speed.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <queue>
#include <random>

#include "pollab/backends/sim/run.hpp"
#include "pollab/experiments/workloads/workload.hpp"
#include "pollab/simmodels/cluster/event_queue.hpp"
#include "pollab/simmodels/profile.hpp"

namespace pollab::sim {
namespace {

/// What the calendar queue has to beat.
class BinaryHeap {
 public:
  void push(const Event& event) { events_.push(event); }
  Event pop() {
    const Event earliest = events_.top();
    events_.pop();
    return earliest;
  }

 private:
  struct Later {
    bool operator()(const Event& left, const Event& right) const { return right < left; }
  };
  std::priority_queue<Event, std::vector<Event>, Later> events_;
};

/// Takes the earliest event, and queues another up to 4 us later, as a network's hops do.
template <class Queue>
void event_queue(benchmark::State& state) {
  std::minstd_rand random{1};
  Queue queue;
  std::uint64_t order = 0;
  const auto push_after = [&](Picoseconds now) {
    queue.push({.time = now + Picoseconds{random() % (1 << 22)}, .order = ++order});
  };
  for (std::int64_t count = 0; count < state.range(0); ++count) push_after({});
  for ([[maybe_unused]] auto iteration : state) push_after(queue.pop().time);
}

void pending_events(benchmark::internal::Benchmark* run) {
  run->ArgName("pending")->Arg(16)->Arg(4096)->Arg(262144);
}
BENCHMARK_TEMPLATE(event_queue, EventQueue)->Apply(pending_events);
BENCHMARK_TEMPLATE(event_queue, BinaryHeap)->Apply(pending_events);

struct JobCost {
  double cpu_s = 0;
  double messages = 0;
};

double children_cpu_s() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

JobCost simulate(const WorkloadConfig& workload, const JobSpec& spec) {
  PlatformConfig platform;
  apply_profile(load_profile(platform.profile), platform);
  const double before_s = children_cpu_s();
  const JobResult result = run_job(spec, platform, make_rank_main(workload, spec));
  if (result.status != JobStatus::ok) throw std::runtime_error{result.diagnosis};
  return {children_cpu_s() - before_s,
          static_cast<double>(summarize(workload, spec, result).counters.messages)};
}

/// The difference between a long job and a short one, which leaves out starting and stopping.
void simulated_messages(benchmark::State& state, const char* pattern) {
  const JobSpec spec{.ranks = static_cast<Rank>(state.range(0))};
  WorkloadConfig workload{
      .pattern = pattern, .bytes = static_cast<std::uint64_t>(state.range(1)), .warmup = 0};
  const auto rank_iterations = workload.bytes < 1024 ? 1U << 16 : 1U << 13;
  double messages = 0;
  for ([[maybe_unused]] auto iteration : state) {
    workload.iterations = 2;
    const JobCost brief = simulate(workload, spec);
    workload.iterations += rank_iterations / spec.ranks;
    const JobCost full = simulate(workload, spec);
    state.SetIterationTime(full.cpu_s - brief.cpu_s);
    messages += full.messages - brief.messages;
  }
  state.counters["messages_per_cpu_second"] = {messages, benchmark::Counter::kIsRate};
}

void job_sizes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"ranks", "bytes"})->Args({64, 8})->Args({4096, 8})->Args({256, 65536});
  run->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(simulated_messages, halo, "halo")->Apply(job_sizes);
BENCHMARK_CAPTURE(simulated_messages, allreduce, "allreduce")->Apply(job_sizes);

}  // namespace
}  // namespace pollab::sim
