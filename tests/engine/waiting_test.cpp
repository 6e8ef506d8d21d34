// Sleeping without losing a wake-up, progress threads, and fairness between peers.
#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

JobSpec blocking_job(const std::string& polling, FastPath fast_path) {
  return {.engine = {.polling = polling, .fast_path = fast_path, .wait = WaitMode::block}};
}

/// Rank 0 blocks in a receive, and its only message lands as `moment` begins.
JobResult receive_with_arrival_at(std::function<void()> scripted::Host::*moment, const JobSpec& job,
                                  const Conditions& conditions) {
  ScriptedCluster cluster(job, conditions);
  bool sent = false;
  cluster.host(0).*moment = [&] {
    if (std::exchange(sent, true)) return;
    send_empty(cluster[1], 0);
    cluster.deliver_all();
  };
  cluster.start(0, [](Endpoint& self) { self.recv({}, {1, 0}); });
  return cluster.run();
}

TEST(Blocking, AMessageThatLandsBetweenTheLastPollAndArmingIsFound) {
  for (const std::string& polling : safe_strategies) {
    for (const FastPath fast_path : {FastPath::off, FastPath::always}) {
      for (const bool completes : {true, false}) {
        EXPECT_TRUE(finishes(receive_with_arrival_at(&scripted::Host::before_arm,
                                                     blocking_job(polling, fast_path),
                                                     {.solicited_writes_complete = completes})))
            << polling;
      }
    }
  }
}

TEST(Blocking, AMessageThatLandsJustBeforeTheSleepEndsIt) {
  const JobSpec job = blocking_job("targeted", FastPath::always);
  const auto moment = &scripted::Host::before_wait;
  EXPECT_TRUE(finishes(receive_with_arrival_at(moment, job, {})));
  EXPECT_TRUE(
      hangs_with(receive_with_arrival_at(moment, job, {.defects = {.loses_wake_ups = true}}),
                 "rank 0 waits for"));
}

TEST(Blocking, SeveralBatchesOfCompletionsBehindOneEventAreAllTaken) {
  JobSpec job = blocking_job("full", FastPath::off);
  job.engine.completion_batch = 2;
  ScriptedCluster cluster(job);
  cluster.start(0, [](Endpoint& self) { self.recv({}, {1, 8}); });
  ASSERT_TRUE(hangs_with(cluster.run(), "rank 0 waits for"));

  send_empty(cluster[1], 0, 9);
  cluster.deliver_all();
  EXPECT_TRUE(finishes(cluster.run()));
  EXPECT_EQ(cluster[0].counters().interrupts, 1U);
}

TEST(Blocking, ReturnedCreditsWakeASender) {
  JobSpec job = blocking_job("full", FastPath::always);
  job.engine.ring_slots = 1;
  job.engine.ring_full = RingFull::wait;
  ScriptedCluster cluster(job);
  send_empty(cluster[0], 1);
  cluster.start(0, [](Endpoint& self) { self.send({}, {1, 1}); });
  ASSERT_TRUE(hangs_with(cluster.run(), "rank 0 has no credits"));
  cluster.drain(1);
  EXPECT_TRUE(finishes(cluster.run()));
}

TEST(ProgressThread, WithoutOneNoLockIsTaken) {
  ScriptedCluster cluster(job_with_rings(2));
  ASSERT_TRUE(finishes(run_programs(cluster, {[](Endpoint& self) {
                                                self.send({}, {1, 0});
                                              },
                                              [](Endpoint& self) {
                                                self.recv({}, {0, 0});
                                              }})));
  EXPECT_EQ(cluster.host(0).lock_count() + cluster.host(1).lock_count(), 0U);
}

TEST(ProgressThread, LetsTheApplicationWorkThroughALongBacklog) {
  constexpr Tag messages = 8000;
  JobSpec job = job_with_rings(2);
  job.engine.progress_thread = ProgressThread::polling;
  ScriptedCluster cluster(job);
  const auto receive = [](Endpoint& self) {
    self.probe({1, messages - 1});
    for (Tag tag = 0; tag < messages; ++tag) self.recv({}, {1, tag});
  };
  EXPECT_TRUE(finishes(
      run_programs(cluster, {receive, [](Endpoint& self) { send_empty(self, 0, messages); }})));
}

/// Whether a receive completes while both ranks compute.
bool completes_in_the_background(const JobSpec& job, std::size_t bytes, SendOptions options = {}) {
  constexpr std::chrono::milliseconds a_while{1};
  bool complete = false;
  const auto receive = [&](Endpoint& self) {
    Buffer buffer(bytes);
    const Request request = self.irecv(buffer, {1, 0});
    self.compute(2 * a_while);
    complete = self.status(request).has_value();
    self.wait(request);
  };
  const auto send = [&](Endpoint& self) {
    const Buffer data(bytes);
    self.compute(a_while);
    const Request request = self.isend(data, {0, 0}, options);
    self.compute(2 * a_while);
    self.wait(request);
  };
  ScriptedCluster cluster(job);
  EXPECT_TRUE(finishes(run_programs(cluster, {receive, send})));
  return complete;
}

TEST(ProgressThread, IsWokenByWhatTheSignalPolicyOrTheCallerNames) {
  for (const std::string& polling : safe_strategies) {
    SCOPED_TRACE(polling);
    JobSpec job = job_with_rings(2, polling);
    EXPECT_FALSE(completes_in_the_background(job, rendezvous_bytes));
    job.engine.progress_thread = ProgressThread::polling;
    EXPECT_TRUE(completes_in_the_background(job, 8));

    job.engine.progress_thread = ProgressThread::interrupt;
    job.engine.signal = Signal::rendezvous;
    EXPECT_TRUE(completes_in_the_background(job, rendezvous_bytes));
    EXPECT_FALSE(completes_in_the_background(job, 8));
    EXPECT_TRUE(completes_in_the_background(job, 8, {.signal = true}));
    EXPECT_FALSE(completes_in_the_background(job, rendezvous_bytes, {.signal = false}));
    job.engine.signal = Signal::priority;
    EXPECT_TRUE(completes_in_the_background(job, 8));
    EXPECT_FALSE(completes_in_the_background(job, job.engine.eager_limit));
    job.engine.signal = Signal::all;
    EXPECT_TRUE(completes_in_the_background(job, job.engine.eager_limit));
  }
}

constexpr std::uint64_t longest_flood = 2000;

/// Rank 1 sends rank 0 another message for each one read, so that rank 0 never runs dry. Returns
/// how many of those were read before a probe found rank 2's only message, of `bytes`.
std::uint64_t flood_read_before_probe(const JobSpec& job, Rank source, std::size_t bytes,
                                      bool blocking) {
  ScriptedCluster cluster(job);
  std::uint64_t flood_read = 0;
  cluster.network().observers.on_read = [&](const Post& post) {
    if (post.from != 1 || !is_message(post.header.kind) || ++flood_read >= longest_flood) return;
    cluster.deliver_all();
    cluster.drain(1);
    send_empty(cluster[1], 0);
    cluster.deliver_all();
  };
  send_empty(cluster[1], 0, 4);
  cluster[2].send(Buffer(bytes), {0, 7});
  cluster.deliver_all();
  if (blocking) {
    cluster[0].probe({source, 7});
  } else {
    while (!cluster[0].iprobe({source, 7})) {
    }
  }
  return flood_read;
}

TEST(Fairness, AProbeReturnsWhileAnotherPeerFloods) {
  for (const std::string& polling : safe_strategies) {
    const JobSpec job = job_with_rings(3, polling);
    for (const Rank source : {2, any_source}) {
      for (const std::size_t bytes : {std::size_t{8}, std::size_t{job.engine.ring_slot_bytes}}) {
        for (const bool blocking : {true, false}) {
          EXPECT_LT(flood_read_before_probe(job, source, bytes, blocking), longest_flood / 4)
              << polling << ", source " << source << ", " << bytes << " bytes";
        }
      }
    }
  }
}

TEST(Fairness, AScanFromTheFirstRingStarvesLaterRingsAndTheCompletionQueue) {
  JobSpec job = job_with_rings(3);
  job.engine.scan_start = ScanStart::first;
  for (const std::size_t bytes : {std::size_t{8}, std::size_t{job.engine.ring_slot_bytes}}) {
    EXPECT_GE(flood_read_before_probe(job, 2, bytes, /*blocking=*/true), longest_flood);
  }
}

}  // namespace
}  // namespace pollab::scripts
