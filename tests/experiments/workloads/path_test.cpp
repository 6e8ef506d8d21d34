// The critical path and the map of traffic of every workload.
#include "experiments/workloads/experiment.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace {

Measurement explained(Experiment experiment) {
  experiment.platform.records_critical_path = true;
  return experiment.measure();
}

void expect_path_to_be_faithful(const std::string& pattern, const std::string& settings) {
  SCOPED_TRACE(pattern + " " + settings);
  Experiment experiment{pattern, 4,
                        "workload.iterations=3 workload.warmup=1 workload.window=6 "
                        "workload.delay=20us " +
                            settings};
  const Measurement plain = experiment.measure();
  const Measurement skipped = explained(experiment);
  EXPECT_FALSE(plain.critical_path);
  EXPECT_EQ(skipped.time_us, plain.time_us);
  EXPECT_EQ(skipped.counters, plain.counters);
  ASSERT_TRUE(skipped.critical_path);
  EXPECT_NEAR(skipped.critical_path->parts.total_us(), plain.time_us, 1e-9 * plain.time_us);
  EXPECT_GE(std::ranges::min(skipped.critical_path->parts.us), 0);

  experiment.platform.literal_polling = true;
  EXPECT_EQ(explained(experiment).critical_path, skipped.critical_path);
}

TEST(WorkloadPaths, AddUpChangeNothingAndAreTheSameIfEveryPollIsMade) {
  const std::vector<std::string> settings = {
      "engine.fast_path=always engine.polling=full engine.ring_slots=2 engine.ring_full=wait",
      "engine.progress_thread=interrupt workload.bytes=20000",
      "engine.wait=block engine.rendezvous=put workload.bytes=20000",
      "engine.progress_thread=polling engine.fast_path=always engine.polling=doorbell",
      "engine.wait=sleep platform.send_queue_entries=2 engine.receive_queue_entries=2",
      "platform.noise_duration=1us platform.noise_period=7us platform.network=flow"};
  std::size_t turn = 0;
  for (const workloads::Pattern& pattern : workloads::patterns()) {
    if (pattern.timed_as_a_whole) continue;  // It needs tables or a file.
    expect_path_to_be_faithful(std::string{pattern.name}, settings[turn++ % settings.size()]);
  }
}

TEST(WorkloadPaths, TheMapHasTheMessagesOfTheTimedRegionInBlocks) {
  const Measurement figures =
      Experiment{"incast", 130, "workload.iterations=3 workload.warmup=1"}.measure();
  EXPECT_EQ(figures.traffic.ranks_per_block, 4);
  TrafficCells expected;
  for (Rank block = 0; block < 33; ++block) {
    const std::uint64_t senders = block == 0 ? 3 : block == 32 ? 2 : 4;
    expected.push_back({block, 0, 3 * senders, 3 * senders * 8});
  }
  EXPECT_EQ(figures.traffic.cells, expected);
}

}  // namespace
}  // namespace pollab
