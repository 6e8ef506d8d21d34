#include "conformance/workload_cases.hpp"

#include <cmath>

namespace pollab::conformance {

void WorkloadCase::check(const JobSpec& spec, const JobResult& result) const {
  const Measurement figures = summarize(config, spec, result);
  const Counters& counted = figures.counters;
  REQUIRE(std::isfinite(figures.time_us) && figures.time_us >= 0);
  REQUIRE(counted.messages > 0);
  REQUIRE(!messages || counted.messages == *messages * config.iterations);
  REQUIRE(counted.messages ==
          counted.ring_messages + counted.send_recv_messages + counted.self_messages);
  if (spec.engine.fast_path == FastPath::off) REQUIRE(counted.ring_messages == 0);
  if (spec.engine.fast_path == FastPath::always && config.pattern == "pingpong")
    REQUIRE(counted.ring_messages > 0);
  for (const auto& [column, value] : figures.extras) REQUIRE(std::isfinite(value));
}

std::vector<WorkloadCase> workload_cases(const JobSpec& spec) {
  const auto ranks = static_cast<std::uint64_t>(spec.ranks);
  const std::uint64_t large = spec.engine.eager_limit + 1001;
  std::vector<WorkloadCase> cases = {
      {"pingpong", {.pattern = "pingpong"}, 2},
      {"pingpong-wildcard",
       {.pattern = "pingpong", .bytes = large, .partner = 1, .receive = ReceiveStyle::wildcard},
       2},
      {"pingpong-unexpected",
       {.pattern = "pingpong", .early_peers = 1, .receive = ReceiveStyle::probe, .unexpected = 3},
       7},
      {"pingpong-all", {.pattern = "pingpong-all", .bytes = 0}, 2 * (ranks - 1)},
      {"bandwidth", {.pattern = "bandwidth", .bytes = large, .window = 4}, 5},
      {"halo", {.pattern = "halo", .bytes = 100}, 6 * ranks},
      {"allreduce", {.pattern = "allreduce", .bytes = 13}},
      {"alltoall", {.pattern = "alltoall"}},
      {"barrier", {.pattern = "barrier"}},
      {"bcast", {.pattern = "bcast", .bytes = large}},
      {"incast", {.pattern = "incast"}, ranks - 1},
      {"wrong-wait", {.pattern = "wrong-wait"}, 3},
      {"flood", {.pattern = "flood", .bytes = 0, .window = 20}, 23},
      {"late-sender", {.pattern = "late-sender", .delay = std::chrono::microseconds{300}}, 2},
      {"late-receiver", {.pattern = "late-receiver", .bytes = large}, 4},
      {"overlap", {.pattern = "overlap", .bytes = large}, 2},
      {"overlap-allreduce", {.pattern = "overlap", .transfer = OverlapTransfer::allreduce}},
      {"probe-loop", {.pattern = "probe-loop", .backlog = 0.5}},
      {"probe-loop-replies",
       {.pattern = "probe-loop", .window = 2, .probe = ProbeStyle::each_source, .replies = true},
       2 * ranks},
      {"passive-lock", {.pattern = "passive-lock", .bytes = large}},
      {"passive-lock-computing",
       {.pattern = "passive-lock", .pause_passes = 1, .compute = std::chrono::microseconds{20}}},
      {"phases", {.pattern = "phases", .phase_iterations = 2}, 4 * ranks}};
  WorkloadConfig steps{.pattern = "steps"};
  for (const char* pattern : {"incast", "halo", "compute", "probe-loop", "pingpong"}) {
    WorkloadConfig& step = steps.steps.emplace_back(StepConfig{.name = pattern}).workload;
    step.pattern = pattern;
    step.receive = ReceiveStyle::wildcard;
  }
  cases.push_back({"steps", steps, 2 * (ranks - 1) + 6 * ranks + 2});
  for (WorkloadCase& each : cases) {
    each.name = "workload-" + each.name;
    each.config.iterations = 4;
    each.config.warmup = 1;
  }
  return cases;
}

}  // namespace pollab::conformance
