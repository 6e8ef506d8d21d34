// The auto strategy: whom it gives rings, and how near it comes to its best rival.
#include <algorithm>

#include "experiments/workloads/experiment.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab {
namespace {

const std::string under_auto = " engine.polling=auto engine.fast_path=adaptive ";

double best_rival_us(const std::string& pattern, Rank ranks, const std::string& settings) {
  double best_us = Experiment{pattern, ranks, settings + " engine.fast_path=off"}.measure().time_us;
  for (const char* rival : {"full", "targeted", "write-imm"}) {
    const Experiment experiment{pattern, ranks,
                                settings + " engine.fast_path=always engine.polling=" + rival};
    best_us = std::min(best_us, experiment.measure().time_us);
  }
  return best_us;
}

TEST(Auto, StaysNearItsBestRival) {
  const std::pair<const char*, const char*> cells[] = {
      {"pingpong", "workload.receive=any-source"},
      {"pingpong-all", "workload.receive=any-source workload.warmup=30"},
      {"halo", ""},
      {"alltoall", "engine.alltoall=pairwise workload.iterations=2 workload.warmup=6"},
      {"incast", ""},
      {"phases", "workload.warmup=125 workload.iterations=50"}};
  for (const auto& [pattern, own] : cells) {
    const std::string settings = std::string{"platform.profile=sdr workload.iterations=12 "} + own;
    const Rank ranks = pattern == std::string{"pingpong-all"} ? 300 : 48;
    EXPECT_LT((Experiment{pattern, ranks, settings + under_auto}.measure().time_us),
              1.25 * best_rival_us(pattern, ranks, settings))
        << pattern;
  }
}

TEST(Auto, HandsRingsFromOldNeighboursToNewOnes) {
  const auto after = [](const char* iterations) {
    return Experiment{"phases", 100,
                      under_auto + "workload.warmup=100 workload.iterations=" + iterations}
        .measure();
  };
  const Measurement early = after("50");
  const Measurement late = after("250");
  const std::uint64_t connections = late.footprint.queue_pairs - early.footprint.queue_pairs;
  EXPECT_GT(connections, 8);
  EXPECT_LE(late.footprint.pinned_bytes - early.footprint.pinned_bytes,
            connections * default_hardware().queue_pair_bytes);
  EXPECT_GT(late.counters.ring_messages, late.counters.messages * 8 / 10);
}

TEST(Auto, RegistersNoRingWhenItsNeighboursFirstChange) {
  const Measurement figures =
      Experiment{"phases", 32, under_auto + "workload.iterations=60"}.measure();
  EXPECT_GT(figures.counters.rings_opened, 0);
  EXPECT_EQ(figures.footprint.ring_bytes, 4 * ring_bytes(EngineConfig{}));
}

TEST(Auto, GrantsNoRingsToPeersDrawnAtRandom) {
  const Measurement figures =
      Experiment{"probe-loop", 40,
                 under_auto +
                     "workload.replies=true workload.window=4 workload.warmup=60 "
                     "workload.iterations=40 platform.connection_cost=0ns"}
          .measure();
  EXPECT_EQ(figures.counters.rings_opened, 0);
  EXPECT_LT(figures.counters.ring_messages, figures.counters.messages / 4);
}

TEST(Auto, KeepsTheRingsOfAStepThatRunsSeldom) {
  Experiment experiment{"steps", 8, under_auto + "workload.iterations=90"};
  experiment.workload.steps = {{.name = "halo"}, {.name = "incast", .every = 30}};
  for (StepConfig& step : experiment.workload.steps) step.workload.pattern = step.name;
  EXPECT_EQ(experiment.measure().counters.send_recv_messages, 0);
}

TEST(Auto, PinsATenthOfWhatARingForEveryPeerDoes) {
  const auto pinned = [](const std::string& settings) {
    return Experiment{"halo", 2048, "workload.iterations=1 workload.warmup=5 " + settings}
        .measure()
        .footprint.pinned_bytes;
  };
  EXPECT_LT(10 * pinned(under_auto), pinned("engine.fast_path=always engine.polling=targeted"));
}

TEST(Auto, GrantsNoMoreRingsThanItsLimit) {
  const Measurement figures =
      Experiment{"incast", 20, under_auto + "workload.iterations=10 engine.auto_limit=3"}.measure();
  EXPECT_GT(figures.counters.ring_messages, 0);
  EXPECT_LE(figures.counters.ring_messages, 30);
}

TEST(Auto, DoesNotScanIdleRingsForAWildcard) {
  for (const std::string mode : {"adaptive", "always"}) {
    const std::string settings =
        "workload.receive=any-source engine.polling=auto engine.fast_path=" + mode;
    const Measurement crowded =
        Experiment{"pingpong", 2, settings + " engine.idle_rings=4096"}.measure();
    EXPECT_EQ(crowded.counters.send_recv_messages, 0);
    EXPECT_LT(crowded.time_us, 1.05 * (Experiment{"pingpong", 2, settings}.measure().time_us));
  }
}

}  // namespace
}  // namespace pollab
