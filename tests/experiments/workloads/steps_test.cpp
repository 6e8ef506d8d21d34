// Workloads as steps, and the steady start.
#include "experiments/workloads/experiment.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace {

using std::chrono::microseconds;

StepConfig step_of(const std::string& pattern, std::uint32_t every = 1) {
  StepConfig step{.name = pattern, .every = every};
  step.workload.pattern = pattern;
  return step;
}

StepConfig computation(Picoseconds time, double imbalance = 0) {
  StepConfig step = step_of("compute");
  step.workload.compute = time;
  step.workload.imbalance = imbalance;
  return step;
}

Measurement measure_steps(Rank ranks, std::vector<StepConfig> steps, const std::string& settings) {
  Experiment experiment{"steps", ranks, settings};
  experiment.workload.steps = std::move(steps);
  return experiment.measure();
}

TEST(Steps, SendOnlyTheirOwnMessagesAndAsOftenAsAsked) {
  const Measurement figures = measure_steps(
      8, {step_of("halo"), step_of("incast", 5), step_of("alltoall", 0)}, "workload.iterations=10");
  EXPECT_EQ(figures.counters.messages, 10 * 8 * 6 + 2 * 7);
  EXPECT_EQ(figures.extras.at("step.alltoall.max_us"), 0);
}

TEST(Steps, OneAloneTakesAsLongAsItsWorkload) {
  const std::string settings = "engine.fast_path=always workload.iterations=40";
  for (const std::string pattern : {"halo", "allreduce"}) {
    const double alone_us = Experiment{pattern, 16, settings}.measure().time_us;
    EXPECT_NEAR(measure_steps(16, {step_of(pattern)}, settings).time_us, alone_us, 0.05 * alone_us);
  }
}

TEST(Steps, TheirTimesAddUpToTheWhole) {
  const Measurement figures = measure_steps(
      8, {computation(microseconds{50}), step_of("allreduce")}, "workload.iterations=10");
  EXPECT_DOUBLE_EQ(figures.extras.at("step.compute.mean_us"), 50);
  EXPECT_NEAR(50 + figures.extras.at("step.allreduce.mean_us"), figures.time_us, 0.5);
}

TEST(Steps, AMasterThatNobodyWaitsForStillSetsTheTime) {
  StepConfig master = step_of("probe-loop");
  master.workload.work = microseconds{10};
  EXPECT_GT(measure_steps(6, {master}, "workload.iterations=4").time_us, 50);
}

TEST(Steps, AnImbalanceKeepsTheMeanAndMakesRanksWaitForTheLast) {
  const auto with_seed = [](std::uint64_t seed) {
    Experiment experiment{"steps", 16, "workload.iterations=20"};
    experiment.workload.steps = {computation(microseconds{100}, 0.5), step_of("barrier")};
    experiment.job.seed = seed;
    return experiment.measure();
  };
  const Measurement figures = with_seed(1);
  EXPECT_NEAR(figures.extras.at("step.compute.mean_us"), 100, 5);
  // The largest of 16 even draws from 50 to 150 is 144 on average.
  EXPECT_NEAR(figures.time_us, 149, 6);
  EXPECT_EQ(with_seed(1).time_us, figures.time_us);
  EXPECT_NE(with_seed(2).time_us, figures.time_us);
}

TEST(Steps, FindTheirBuffersRegistered) {
  StepConfig large = step_of("halo");
  large.workload.bytes = 20'000;
  const Counters counted = measure_steps(4, {large}, "workload.iterations=3").counters;
  EXPECT_GT(counted.rendezvous_messages, 0);
  EXPECT_EQ(counted.registrations, 0);
}

// Each checks its payloads, so a wildcard that took a later step's message would fail the run.
TEST(Steps, EveryWorkloadCanFollowEveryOther) {
  std::vector<StepConfig> steps;
  for (const workloads::Pattern& pattern : workloads::patterns()) {
    if (pattern.timed_as_a_whole) continue;
    StepConfig& step = steps.emplace_back(step_of(std::string{pattern.name}));
    step.workload.receive = ReceiveStyle::wildcard;
    step.workload.iterations = step.workload.window = 2;
  }
  for (std::uint64_t shuffle = 0; shuffle < 6; ++shuffle) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      std::swap(steps[at], steps[workloads::mix(shuffle, at) % steps.size()]);
      steps[at].workload.replies = shuffle % 2 == 1;
    }
    EXPECT_GT(measure_steps(4, steps, "workload.iterations=2 workload.warmup=0").time_us, 0);
  }
}

// The master's senders come first, and would take every place if each packet earned one.
TEST(SteadyStart, GivesACappedSetToThePeersThatALongWarmUpDoes) {
  const std::vector steps{step_of("incast", 4), step_of("halo")};
  const std::string capped = "engine.ring_limit=8 engine.ring_threshold=16 workload.iterations=4 ";
  const Measurement steady = measure_steps(27, steps, capped);
  const Measurement warmed =
      measure_steps(27, steps, capped + "workload.start=cold workload.warmup=80");
  EXPECT_EQ(steady.counters.ring_messages, 4 * 27 * 6 + 8);
  EXPECT_EQ(steady.counters.ring_messages, warmed.counters.ring_messages);
  EXPECT_EQ(steady.counters.rings_opened, 0);
  EXPECT_EQ(steady.footprint, warmed.footprint);
}

TEST(SteadyStart, AppliesToAnyWorkloadThatAsks) {
  for (const char* pattern : {"pingpong", "halo", "allreduce", "incast", "probe-loop"}) {
    const std::string brief = "workload.iterations=4 workload.warmup=1 ";
    EXPECT_EQ((Experiment{pattern, 8, brief}.measure().counters.ring_messages), 0) << pattern;
    const Counters steady =
        Experiment{pattern, 8, brief + "workload.start=steady"}.measure().counters;
    EXPECT_GT(steady.ring_messages, steady.messages / 2) << pattern;
    EXPECT_EQ(steady.rings_opened, 0) << pattern;
  }
}

}  // namespace
}  // namespace pollab
