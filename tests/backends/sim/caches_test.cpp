// What computation costs the polls that follow it.
#include "backends/sim/test_job.hpp"

namespace pollab::sim {
namespace {

/// Rank 0 polls 100 rings at 1 ns each. Computation touches a KiB in a microsecond. After 1 MiB a
/// call costs 2,000 ns more and a probe 40; after 32 KiB, half of that.
TestJob cold_job(std::uint64_t working_set_bytes, const WrittenKeys& keys = {}) {
  TestJob job(2, {{"engine.fast_path", "always"},
                  {"engine.idle_rings", "99"},
                  {"platform.aligned_probe_curve", "1:1"},
                  {"platform.doorbell_probe_curve", "1:1"},
                  {"platform.touch_bandwidth", "1.024"},
                  {"platform.cold_call_curve", "1:0 1024:2000"},
                  {"platform.cold_probe_curve", "1:0 1024:40"}});
  job.set(keys);
  job.spec.working_set_bytes = working_set_bytes;
  return job;
}

template <class Action>
double nanoseconds_of(Endpoint& rank, Action action) {
  const Picoseconds start = rank.now();
  action();
  return std::chrono::duration<double, std::nano>{rank.now() - start}.count();
}

double pass_ns_after(const TestJob& job, const std::function<void(Endpoint&)>& before) {
  return job.measure([&](Endpoint& rank) {
    if (rank.rank() != 0) return 0.0;
    before(rank);
    return nanoseconds_of(rank, [&] { rank.progress(); });
  })[0];
}

double pass_ns_after(const TestJob& job, Picoseconds computation) {
  return pass_ns_after(job, [=](Endpoint& rank) { rank.compute(computation); });
}

constexpr double warm_ns = 100;
constexpr double cold_ns = warm_ns + 2000 + 100 * 40;
constexpr double half_cold_ns = (warm_ns + cold_ns) / 2;

TEST(ColdCaches, AStretchEvictsWhatItCouldTouchUpToTheWorkingSet) {
  EXPECT_NEAR(pass_ns_after(cold_job(0), 1s), warm_ns, 0.1);
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20), 1s), cold_ns, 0.1);
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20), 32us), half_cold_ns, 0.1);
  EXPECT_NEAR(pass_ns_after(cold_job(32 << 10), 1s), half_cold_ns, 0.1);
}

TEST(ColdCaches, OnlyTheFirstPassPays) {
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20),
                            [](Endpoint& rank) {
                              rank.compute(1s);
                              rank.progress();
                            }),
              warm_ns, 0.1);
}

TEST(ColdCaches, ShortStretchesAddUpUnlessPassesComeBetweenThem) {
  const auto stretches = [](bool polls) {
    return [=](Endpoint& rank) {
      for (int stretch = 0; stretch < 3200; ++stretch) {
        if (polls) rank.progress();
        rank.compute(10ns);
      }
    };
  };
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20), stretches(false)), half_cold_ns, 0.1);
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20), stretches(true)), warm_ns, 0.1);
}

TEST(ColdCaches, SleepEvictsNothing) {
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20), [](Endpoint& rank) { rank.sleep(1s); }), warm_ns,
              0.1);
}

TEST(ColdCaches, DoorbellsShareTheirLines) {
  EXPECT_NEAR(pass_ns_after(cold_job(64 << 20, {{"engine.polling", "doorbell"}}), 1s),
              warm_ns + 2000 + 100 * 40 / 64.0, 0.1);
}

TEST(ColdCaches, RingsThatAStrategyLeavesAloneStayCold) {
  const TestJob job = cold_job(64 << 20, {{"engine.polling", "targeted"}});
  const auto test_ns = [](Endpoint& rank, Rank source) {
    const Request receive = rank.irecv({}, {.peer = source});
    const double time_ns = nanoseconds_of(rank, [&] { rank.progress({&receive, 1}); });
    rank.cancel(receive);
    rank.wait(receive);
    return time_ns;
  };
  const auto named_then_wildcard = job.measure([&](Endpoint& rank) {
    rank.compute(1s);
    const double named_ns = test_ns(rank, 1 - rank.rank());
    return rank.rank() == 0 ? named_ns : test_ns(rank, any_source);
  });
  EXPECT_NEAR(named_then_wildcard[0], 1 + 40, 0.1);
  EXPECT_NEAR(named_then_wildcard[1], warm_ns + 100 * 40, 0.1);
}

TEST(ColdCaches, AHitLeavesTheRestOfThePassToTheNextPoll) {
  const auto times = cold_job(64 << 20).measure([](Endpoint& rank) {
    if (rank.rank() == 1) {
      send_bytes(rank, 0, 8);
      return 0.0;
    }
    rank.compute(1s);
    return nanoseconds_of(rank,
                          [&] {
                            receive_bytes(rank, 1, 8);
                            rank.progress();
                            rank.progress();
                          }) -
           2 * warm_ns;
  });
  // The first ring holds the message. Every ring is paid for once, and so is the engine.
  EXPECT_NEAR(times[0], cold_ns - warm_ns, 110);
}

TEST(WaitingMessage, FromTheSameNodeIsStillInItsWritersCache) {
  for (const char* fast_path : {"always", "off"}) {
    const auto receive_ns = [&](const char* ranks_per_node) {
      const TestJob job(2, {{"engine.fast_path", fast_path}, {"ranks_per_node", ranks_per_node}});
      return job.measure([](Endpoint& rank) {
        if (rank.rank() == 1) rank.compute(1ms);
        return nanoseconds_of(rank, [&] { one_message(8)(rank); });
      })[1];
    };
    EXPECT_NEAR(receive_ns("2") - receive_ns("1"), 50, 0.1) << fast_path;
  }
}

TEST(ColdCaches, AColdPassIsHiddenInALongWait) {
  const auto late_message = [](Endpoint& rank) {
    if (rank.rank() == 0) rank.sleep(2s);
    if (rank.rank() == 1) rank.compute(1s);
    one_message(8)(rank);
  };
  EXPECT_NEAR(cold_job(64 << 20).finish_ns(late_message)[1], cold_job(0).finish_ns(late_message)[1],
              warm_ns + 1);
}

}  // namespace
}  // namespace pollab::sim
