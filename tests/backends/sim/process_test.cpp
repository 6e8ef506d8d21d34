// Sleeping, sharing cores, and the ways in which a simulated job can end.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "backends/sim/test_job.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

void late_message(Endpoint& rank) {
  if (rank.rank() == 0) rank.sleep(10ms);
  one_message(0)(rank);
}

TEST(Waiting, ABlockedRankUsesNoCpuAndPaysForOneInterrupt) {
  TestJob job(2, {{"platform.interrupt_latency", "3 us"}, {"platform.wakeup_cost", "2 us"}});
  const auto busy_ns = [](Endpoint& rank) {
    late_message(rank);
    const Counters counters = rank.counters();
    const std::uint64_t accounted = counters.polling_ps + counters.matching_ps +
                                    counters.copying_ps + counters.posting_ps +
                                    counters.computing_ps + counters.sleeping_ps;
    if (accounted != static_cast<std::uint64_t>(rank.now().count())) throw RunError("time is lost");
    const bool blocks = rank.config().may_block() && rank.rank() == 1;
    if (counters.interrupts != (blocks ? 1 : 0)) throw RunError("wrong count of interrupts");
    return static_cast<double>(counters.cpu_busy_ps) / 1000;
  };
  const double spinning_ns = job.finish_ns(late_message)[1];
  EXPECT_NEAR(job.measure(busy_ns)[1], spinning_ns, 0.1);
  job.set({{"engine.wait", "block"}});
  EXPECT_NEAR(job.finish_ns(late_message)[1], spinning_ns + 5000, 0.1);
  EXPECT_NEAR(job.measure(busy_ns)[1], 2000, 0.1);
}

const WrittenKeys one_core{{"ranks_per_node", "2"},
                           {"platform.cores_per_node", "1"},
                           {"platform.context_switch_cost", "1 us"}};

TEST(Scheduler, BusyThreadsTakeTurnsOfOneSlice) {
  TestJob job(2, one_core);
  job.set({{"engine.wait", "block"}});
  const auto finish = job.finish_ns([](Endpoint& rank) { rank.compute(1500us); });
  EXPECT_EQ(finish[0], 2'502'000);
  EXPECT_NEAR(finish[1], 3'003'000, 0.1);
}

TEST(Scheduler, ASpinnerWastesItsSliceAndAnyOtherWaiterDoesNot) {
  const auto reply_ns = [](const char* wait) {
    TestJob job(2, one_core);
    job.set({{"engine.wait", wait}});
    return job.finish_ns([](Endpoint& rank) {
      if (rank.rank() == 0) receive_bytes(rank, 1, 0);
      if (rank.rank() == 1) send_bytes(rank, 0, 0);
    })[0];
  };
  EXPECT_GT(reply_ns("spin"), 2e6);
  EXPECT_LT(reply_ns("yield"), 3000);
  EXPECT_LT(reply_ns("block"), 3000);
}

TEST(Scheduler, AThreadThatWakesTakesTheCoreFromOneThatComputes) {
  const auto finish = TestJob(2, one_core).finish_ns([](Endpoint& rank) {
    if (rank.rank() == 0) rank.sleep(100us);
    if (rank.rank() == 1) rank.compute(900us);
  });
  EXPECT_EQ(finish[0], 101'000);
}

TEST(Noise, StretchesComputationDifferentlyForEachSeedAndCore) {
  TestJob job(2, {{"platform.noise_period", "100 us"}, {"platform.noise_duration", "50 us"}});
  const auto compute = [](Endpoint& rank) {
    Picoseconds sum{0};
    for (int step = 0; step < 1000; ++step) {
      rank.compute(1us);
      sum += rank.now();
    }
    return std::chrono::duration<double, std::micro>{sum}.count() / 1000;
  };
  const auto mean_us = job.measure(compute);
  EXPECT_NEAR(mean_us[0], 1000, 50);
  EXPECT_NE(mean_us[0], mean_us[1]);
  EXPECT_EQ(job.measure(compute), mean_us);
  job.spec.seed = 2;
  EXPECT_NE(job.measure(compute), mean_us);
}

TEST(Hang, IsFoundWithoutATimeoutHoweverRanksWait) {
  for (const char* wait : {"spin", "yield", "sleep", "block", "spin-then-block"}) {
    for (const char* thread : {"off", "polling", "interrupt"}) {
      for (const WrittenKeys& keys :
           {WrittenKeys{}, one_core, {{"platform.literal_polling", "true"}}}) {
        TestJob job(2, keys);
        job.set({{"engine.wait", wait},
                 {"engine.spin_time", "1 ns"},
                 {"engine.progress_thread", thread}});
        const JobResult result = job.run([](Endpoint& rank) {
          if (rank.rank() == 1) rank.recv({}, {.peer = 0, .tag = 7});
        });
        EXPECT_EQ(result.status, JobStatus::hang) << wait << ", " << thread;
        EXPECT_TRUE(result.diagnosis.starts_with("rank 1 waits for request 0, a receive of tag 7"))
            << result.diagnosis;
      }
    }
  }
}

TEST(Hang, NamesTheUnpolledRingThatHoldsData) {
  const TestJob job(3, {{"engine.fast_path", "always"}, {"engine.polling", "waited"}});
  const JobResult result = job.run([](Endpoint& rank) {
    if (rank.rank() == 0) receive_bytes(rank, 2, 0);
    if (rank.rank() == 1) send_bytes(rank, 0, 0);
  });
  EXPECT_TRUE(mentions(result, "rank 0 does not poll the ring from rank 1")) << result.diagnosis;
}

TEST(Hang, AProgramsOwnLoopEndsAsATimeout) {
  const TestJob job(2, {{"engine.stall_timeout", "100 us"}, {"platform.pass_cost", "50 ns"}});
  for (const Picoseconds pause : {0us, 7us}) {
    const JobResult result = job.run([pause](Endpoint& rank) {
      while (rank.rank() == 1 && !rank.iprobe({.peer = 0})) rank.sleep(pause);
    });
    EXPECT_EQ(result.status, JobStatus::hang);
    EXPECT_TRUE(result.diagnosis.starts_with("timeout: rank 1")) << result.diagnosis;
    EXPECT_TRUE(mentions(result, "rank 1 waits in a probe"));
  }
}

TEST(Hang, NeitherALongWaitNorAnIdleProgressThreadIsATimeout) {
  for (const char* thread : {"off", "polling", "interrupt"}) {
    const TestJob job(2, {{"engine.stall_timeout", "100 us"}, {"engine.progress_thread", thread}});
    const JobResult result = job.run([](Endpoint& rank) {
      rank.progress();
      rank.compute(1s);
      rank.progress();
      late_message(rank);
    });
    EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
  }
}

JobResult run_on_rank_two(const std::function<void()>& misdeed) {
  return TestJob(4).run([&](Endpoint& rank) {
    if (rank.rank() == 2 && current_rank() == 2) misdeed();
  });
}

int recurse(int depth) {
  volatile char frame[1000] = {};
  return depth == 0 ? 0 : recurse(depth - 1) + frame[0];
}

TEST(Failure, NamesTheRankAndLeavesTheCallerAlive) {
  const std::pair<std::function<void()>, const char*> cases[] = {
      {[] { throw RunError("wrong data"); }, "rank 2: wrong data"},
      {[] { throw std::bad_alloc(); }, "out of memory in rank 2"},
      {[] { abort_job("enough"); }, "enough"},
      {[] { raise(SIGSEGV); }, "rank 2 crashed with signal 11"},
      {[] { raise(SIGKILL); }, "probably for lack of memory"},
      {[] { _exit(3); }, "rank 2 ended the simulation with exit status 3"},
      {[] { recurse(1'000'000); }, "rank 2 had a stack overflow"}};
  for (const auto& [misdeed, diagnosis] : cases) {
    const JobResult result = run_on_rank_two(misdeed);
    EXPECT_EQ(result.status, JobStatus::error);
    EXPECT_TRUE(mentions(result, diagnosis)) << result.diagnosis;
  }
  EXPECT_EQ(run_on_rank_two([] { recurse(700); }).status, JobStatus::ok);
  EXPECT_THROW(run_on_rank_two([] { throw InputError("bad"); }), InputError);
}

TEST(Failure, ARankCanWaitInsideAnExceptionHandler) {
  const auto rethrown = TestJob(2).measure([](Endpoint& rank) {
    try {
      try {
        throw rank.rank();
      } catch (Rank) {
        send_bytes(rank, 1 - rank.rank(), 0);
        receive_bytes(rank, 1 - rank.rank(), 0);
        throw;
      }
    } catch (Rank thrown) {
      return static_cast<double>(thrown);
    }
  });
  EXPECT_EQ(rethrown, (std::vector<double>{0, 1}));
}

class Tracing : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  /// The events of a job in which a message goes round from rank 2, while the others poll.
  nlohmann::json trace(std::vector<Rank> ranks, std::uint64_t limit_bytes) {
    TestJob job(3, {{"platform.post_cost", "80 ns"}, {"platform.packet_cost", "20 ns"}});
    job.platform.trace = {path_, std::move(ranks), limit_bytes};
    const JobResult result = job.run([](Endpoint& rank) {
      if (rank.rank() != 2) receive_bytes(rank, any_source, 8);
      send_bytes(rank, (rank.rank() + 1) % 3, 8);
      if (rank.rank() == 2) receive_bytes(rank, any_source, 8);
    });
    EXPECT_EQ(result.status, JobStatus::ok);
    return nlohmann::json::parse(std::ifstream(path_)).at("traceEvents");
  }

  const std::string path_ = testing::TempDir() + "trace-" + std::to_string(getpid()) + ".json";
};

TEST_F(Tracing, AnArrowRunsFromAPostToAPollBetweenChosenRanks) {
  const nlohmann::json events = trace({0, 1}, 1 << 20);
  std::vector<std::string> ends;
  std::vector<double> begins_us;
  for (const auto& arrow : events) {
    EXPECT_NE(arrow.value("pid", 0), 3);
    if (arrow["name"] != "message by send/recv") continue;
    for (const auto& span : events) {
      if (span["ph"] == "X" && span["tid"] == arrow["tid"] && span["ts"] <= arrow["ts"] &&
          arrow["ts"] < span["ts"].get<double>() + span["dur"].get<double>()) {
        ends.push_back(span["name"].get<std::string>() + " in " + span["pid"].dump());
        begins_us.push_back(span["ts"]);
      }
    }
  }
  ASSERT_EQ(ends, (std::vector<std::string>{"posting in 1", "polling in 2"}));
  // Or Perfetto would swap them.
  EXPECT_LT(begins_us[0], begins_us[1]);
}

TEST_F(Tracing, StopsAtItsLimitAndSaysSo) {
  EXPECT_EQ(trace({}, 1000).back()["name"], "the trace reached its size limit");
  EXPECT_LE(std::filesystem::file_size(path_), 1000);
}

}  // namespace
}  // namespace pollab::sim
