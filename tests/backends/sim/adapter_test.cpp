// The simulator uses an adapter as the verbs backend does, on hardware with round numbers.
#include "backends/sim/test_job.hpp"

namespace pollab::sim {
namespace {

/// Rank 0 sends that many messages at once, to a rank that begins to receive after 100 us.
std::function<void(Endpoint&)> burst(int messages, std::size_t bytes) {
  return [=](Endpoint& rank) {
    if (rank.rank() == 1) rank.compute(100us);
    for (int message = 0; message < messages; ++message) {
      if (rank.rank() == 0) send_bytes(rank, 1, bytes);
      if (rank.rank() == 1) receive_bytes(rank, 0, bytes);
    }
  };
}

TEST(AdapterUse, OnlyTheFirstPostToAPeerOnAnotherNodeWaitsForAConnection) {
  TestJob job(2, {{"platform.connection_cost", "30 us"}});
  EXPECT_NEAR(job.finish_ns(burst(5, 8))[0], 30'000, 1);
  job.set({{"ranks_per_node", "2"}});
  EXPECT_LT(job.finish_ns(burst(5, 8))[0], 1000);
}

TEST(AdapterUse, AnAnswerUsesTheConnectionThatTheQuestionMade) {
  TestJob job(2, {{"platform.connection_cost", "30 us"}});
  const auto question_and_answer = [](Endpoint& rank) {
    if (rank.rank() == 1) receive_bytes(rank, 0, 8);
    send_bytes(rank, 1 - rank.rank(), 8);
    if (rank.rank() == 0) receive_bytes(rank, 1, 8);
  };
  EXPECT_NEAR(job.finish_ns(question_and_answer)[0], 30'000, 5000);
}

TEST(AdapterUse, ASenderWaitsOnceItsQueueToOnePeerIsFull) {
  TestJob job(2, {{"engine.fast_path", "off"}});
  job.platform.queues.send_queue_entries = 8;
  EXPECT_LT(job.finish_ns(burst(8, 8))[0], 1);
  EXPECT_GT(job.finish_ns(burst(9, 8))[0], 900);
}

TEST(AdapterUse, AnAcknowledgementCrossesTheWireHoweverFullTheNodesAre) {
  for (const char* per_node : {"1", "2"}) {
    TestJob job(4, {{"engine.fast_path", "off"},
                    {"platform.link_latency", "25 us"},
                    {"ranks_per_node", per_node}});
    job.platform.queues.send_queue_entries = 8;
    const std::vector<double> times = job.finish_ns([](Endpoint& rank) {
      for (int message = 0; message < 9; ++message) one_message(0)(rank);
    });
    EXPECT_NEAR(times[0], 100'000, 1000) << per_node;
  }
}

TEST(AdapterUse, OnlyPacketsThatAreNotInlineNeedASendBuffer) {
  TestJob job(2, {{"engine.fast_path", "off"}});
  job.platform.queues.send_buffers = 2;
  EXPECT_LT(job.finish_ns(burst(3, 8))[0], 1);
  job.platform.queues.inline_bytes = 0;
  EXPECT_GT(job.finish_ns(burst(3, 8))[0], 900);
}

TEST(AdapterUse, AChecksumIsPaidForAtBothEnds) {
  TestJob job(2, {{"engine.fast_path", "always"},
                  {"platform.aligned_probe_curve", "1:0.001"},
                  {"platform.checksum_bandwidth", "1"}});
  const double with_flags_ns = job.finish_ns(one_message(1000))[1];
  job.platform.queues.ring_framing = RingFraming::checksum;
  EXPECT_NEAR(job.finish_ns(one_message(1000))[1] - with_flags_ns, 2 * (1000 + 40), 0.1);
}

TEST(AdapterUse, TheRetryDelayIsPaidBetweenNodesAlone) {
  TestJob job(2, {{"engine.fast_path", "off"},
                  {"engine.receive_queue_entries", "4"},
                  {"platform.retry_delay", "640 us"}});
  EXPECT_NEAR(job.finish_ns(burst(5, 8))[1], 641'000, 1000);
  job.set({{"ranks_per_node", "2"}});
  EXPECT_LT(job.finish_ns(burst(5, 8))[1], 105'000);
}

TEST(AdapterUse, ReceiveBuffersGoBackInBatches) {
  // Of 128 buffers, 15 are read and held back, so a second burst has room for 113.
  const auto refusals = [](int second_burst) {
    const TestJob job(2, {{"engine.fast_path", "off"}, {"engine.receive_queue_entries", "128"}});
    return job.measure([=](Endpoint& rank) {
      burst(15, 8)(rank);
      if (rank.rank() == 0) rank.compute(150us);
      burst(second_burst, 8)(rank);
      return static_cast<double>(rank.counters().receiver_not_ready);
    })[1];
  };
  EXPECT_EQ(refusals(113), 0);
  EXPECT_GT(refusals(114), 0);
}

TEST(AdapterUse, AQueueThatRunsDryDoublesUpToItsLimit) {
  TestJob job(2, {{"engine.fast_path", "off"}, {"engine.receive_queue_entries", "4"}});
  const auto pinned_bytes = [&] {
    return job.measure([](Endpoint& rank) {
      burst(1000, 8)(rank);
      return static_cast<double>(rank.footprint().pinned_bytes);
    })[1];
  };
  const double fixed = pinned_bytes();
  job.platform.queues.receive_queue_limit = 6;
  EXPECT_EQ(pinned_bytes() - fixed, 2 * (16384 + 24));
}

TEST(AdapterUse, AWriteWithImmediateCompletesLaterThanASend) {
  TestJob job(2, {{"engine.fast_path", "always"}, {"engine.polling", "write-imm"}});
  const double plain_ns = job.finish_ns(one_message(8))[1];
  job.set({{"platform.immediate_latency", "130 ns"}});
  EXPECT_NEAR(job.finish_ns(one_message(8))[1] - plain_ns, 130, 0.1);
}

TEST(Switches, EachOnTheRouteAddsItsLatency) {
  for (const auto& [ranks, switches] : {std::pair{4, 1}, std::pair{8, 3}}) {
    TestJob job(ranks, {{"platform.topology", "fat-tree"}, {"platform.switch_ports", "4"}});
    const double plain_ns = job.finish_ns(one_message(8)).back();
    job.set({{"platform.switch_latency", "200 ns"}});
    EXPECT_NEAR(job.finish_ns(one_message(8)).back() - plain_ns, 200 * switches, 0.1);
  }
}

TEST(MatchingQueue, ASearchPaysForTheEntriesThatItPasses) {
  const auto matching_ns = [](bool decoys_first) {
    const TestJob job(2, {{"platform.match_entry_cost", "3 ns"}});
    return job.measure([=](Endpoint& rank) {
      if (rank.rank() == 0) send_bytes(rank, 1, 0);
      if (rank.rank() == 0) return 0.0;
      std::vector<Request> decoys;
      Request wanted = decoys_first ? nullptr : rank.irecv({}, {.peer = 0});
      for (Tag tag = 1; tag <= 100; ++tag) decoys.push_back(rank.irecv({}, {0, tag}));
      rank.wait(decoys_first ? rank.irecv({}, {.peer = 0}) : wanted);
      const double spent_ns = static_cast<double>(rank.counters().matching_ps) / 1000;
      for (const Request decoy : decoys) {
        rank.cancel(decoy);
        rank.wait(decoy);
      }
      return spent_ns;
    })[1];
  };
  EXPECT_EQ(matching_ns(true), 300);
  EXPECT_EQ(matching_ns(false), 0);
}

}  // namespace
}  // namespace pollab::sim
