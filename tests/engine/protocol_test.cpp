// Credits, ordering and rendezvous: first a packet at a time, then under pressure.
#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

using Kinds = std::vector<PacketKind>;

JobSpec job_with_slots(std::uint32_t slots, RingFull ring_full,
                       const std::string& polling = "full") {
  JobSpec job = job_with_rings(2, polling);
  job.engine.ring_slots = slots;
  job.engine.ring_full = ring_full;
  return job;
}

void deliver_and_drain(ScriptedCluster& cluster, Rank receiver) {
  cluster.deliver_all();
  cluster.drain(receiver);
}

TEST(Credits, RideOnAReplyAndNeedTheirOwnPacketOnlyPastHalfTheRing) {
  ScriptedCluster cluster(job_with_slots(4, RingFull::fall_back));
  send_empty(cluster[1], 0, 2);
  deliver_and_drain(cluster, 0);
  EXPECT_TRUE(cluster.in_flight(0, 1).empty());
  send_empty(cluster[0], 1);
  EXPECT_EQ(cluster.in_flight(0, 1).back().header.credits, 2);

  deliver_and_drain(cluster, 1);
  send_empty(cluster[1], 0, 3);
  deliver_and_drain(cluster, 0);
  ASSERT_EQ(kinds_in_flight(cluster, 0, 1), Kinds{PacketKind::credit});
  EXPECT_EQ(cluster.in_flight(0, 1).back().header.credits, 3);
}

TEST(Credits, AloneDrainTheQueuedSends) {
  ScriptedCluster cluster(job_with_slots(2, RingFull::wait));
  send_empty(cluster[1], 0, 5);
  const Request last = cluster[1].isend({}, {0, 5});
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(cluster[1].status(last));
    EXPECT_EQ(kinds_in_flight(cluster, 1, 0), Kinds(2, PacketKind::eager));
    deliver_and_drain(cluster, 0);
    EXPECT_EQ(kinds_in_flight(cluster, 0, 1), Kinds{PacketKind::credit});
    deliver_and_drain(cluster, 1);
  }
  EXPECT_TRUE(cluster[1].status(last));
  EXPECT_EQ(cluster[1].counters().send_recv_messages, 0U);
}

TEST(Credits, AStalledSenderNotifiesAPeerThatDoesNotPollItJustOnce) {
  ScriptedCluster cluster(job_with_slots(2, RingFull::wait, "targeted"));
  send_empty(cluster[1], 0, 4);
  EXPECT_EQ(kinds_in_flight(cluster, 1, 0),
            (Kinds{PacketKind::eager, PacketKind::eager, PacketKind::stall_notice}));
  cluster.run_until_quiet();
  EXPECT_EQ(cluster[1].counters().ring_messages, 4U);
}

TEST(Channels, EachReasonForLeavingTheFastPathIsCounted) {
  JobSpec job = job_with_slots(2, RingFull::fall_back);
  job.engine.fast_path = FastPath::adaptive;
  job.engine.ring_threshold = 4;
  ScriptedCluster cluster(job);
  send_empty(cluster[1], 0, 4);
  cluster.run_until_quiet();
  cluster[1].send(Buffer(job.engine.ring_slot_bytes), {0, 0});
  send_empty(cluster[1], 0, 5);

  const Counters counters = cluster[1].counters();
  EXPECT_EQ(counters.fallback_no_ring, 4U);
  EXPECT_EQ(counters.fallback_too_big, 1U);
  EXPECT_EQ(counters.ring_messages, 2U);
  EXPECT_EQ(counters.fallback_ring_full, 3U);
  EXPECT_EQ(counters.send_recv_messages, 8U);
}

TEST(Channels, NobodyEarnsARingOnceTheSetIsFull) {
  ScriptedCluster cluster({.ranks = 3, .engine = {.ring_threshold = 1, .ring_limit = 1}});
  for (const Rank sender : {2, 1}) {
    send_empty(cluster[sender], 0, 5);
    cluster.run_until_quiet();
  }
  EXPECT_TRUE(cluster.transport(2).has_ring_to(0));
  EXPECT_FALSE(cluster.transport(1).has_ring_to(0));
}

TEST(Channels, ARingPacketWaitsForTheSendBeforeIt) {
  JobSpec job = job_with_rings(2);
  job.engine.scan_start = ScanStart::first;
  ScriptedCluster cluster(job);
  Buffer large(job.engine.ring_slot_bytes);
  cluster[1].send(large, {0, 1});
  cluster[1].send({}, {0, 2});
  cluster.deliver_all();
  EXPECT_EQ(cluster[0].recv(large, {1, any_tag}).tag, 1);
  EXPECT_EQ(cluster[0].recv(large, {1, any_tag}).tag, 2);
}

// More than a 16-bit sequence number, credit count or request token could tell apart.
TEST(Floods, SeventyThousandEmptySendsPostedBeforeAnyWaitArriveOnceAndInOrder) {
  constexpr Tag messages = 70'000;
  for (const RingFull ring_full : {RingFull::fall_back, RingFull::wait}) {
    ScriptedCluster cluster(job_with_slots(16, ring_full, "targeted"), {.send_queue_entries = 64});
    const auto send = [](Endpoint& self) {
      std::vector<Request> sends;
      for (Tag tag = 0; tag < messages; ++tag) sends.push_back(self.isend({}, {1, tag}));
      self.wait_all(sends);
    };
    const auto receive = [](Endpoint& self) {
      for (Tag tag = 0; tag < messages; ++tag) ASSERT_EQ(self.recv({}, {0, any_tag}).tag, tag);
    };
    ASSERT_TRUE(finishes(run_programs(cluster, {send, receive})));
    cluster.run_until_quiet();
    EXPECT_FALSE(cluster[1].iprobe({0, any_tag}));
  }
}

void flood_the_other_rank(Endpoint& self) {
  constexpr Tag messages = 100;
  const Rank other = 1 - self.rank();
  const auto message = [](Tag tag) {
    return patterned(tag % 7 == 6 ? 200 : 8, static_cast<std::size_t>(tag));
  };
  for (Tag tag = 0; tag < messages; ++tag) self.send(message(tag), {other, tag});
  for (Tag tag = 0; tag < messages; ++tag) {
    Buffer buffer(message(tag).size());
    ASSERT_EQ(self.recv(buffer, {other, any_tag}).tag, tag);
    ASSERT_EQ(buffer, message(tag));
  }
}

TEST(Floods, TwoRanksFloodEachOtherThroughTwoSlotsAndFourReceiveEntries) {
  for (const std::string& polling : safe_strategies) {
    for (const RingFull ring_full : {RingFull::fall_back, RingFull::wait}) {
      for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        JobSpec job = job_with_slots(2, ring_full, polling);
        job.engine.ring_slot_bytes = 128;
        job.engine.receive_queue_entries = 4;
        job.engine.wait = seed % 2 == 0 ? WaitMode::spin : WaitMode::block;
        ScriptedCluster cluster(job, scripted::hostile_conditions(seed));
        ASSERT_TRUE(finishes(run_programs(cluster, {flood_the_other_rank, flood_the_other_rank})))
            << polling << ", seed " << seed;
        const Counters counters = cluster[0].counters();
        EXPECT_GT(counters.fallback_ring_full + counters.ring_full_waits, 0U);
      }
    }
  }
}

JobSpec job_with_rendezvous(Rendezvous protocol) {
  JobSpec job = job_with_rings(2, "targeted");
  job.engine.rendezvous = protocol;
  return job;
}

TEST(Rendezvous, TakesTheStepsOfItsProtocol) {
  using enum PacketKind;
  for (const auto& [protocol, steps] :
       {std::pair{Rendezvous::get, Kinds{request_to_send, get_finished}},
        std::pair{Rendezvous::put, Kinds{request_to_send, clear_to_send, put_finished}}}) {
    ScriptedCluster cluster(job_with_rendezvous(protocol));
    Kinds posted;
    cluster.network().observers.on_post = [&](const Post& post) {
      if (post.is_packet()) posted.push_back(post.header.kind);
    };
    const Buffer sent = patterned(rendezvous_bytes);
    Buffer received(rendezvous_bytes);
    const Request send = cluster[0].isend(sent, {1, 0});
    cluster[1].irecv(received, {0, 0});
    cluster.run_until_quiet();
    EXPECT_EQ(posted, steps);
    EXPECT_TRUE(cluster[0].status(send));
    EXPECT_EQ(received, sent);
  }
}

TEST(Rendezvous, IsPartOfAnExchangeOnlyWhileAMessageGoesTheOtherWay) {
  ScriptedCluster cluster(job_with_rendezvous(Rendezvous::get));
  std::vector<bool> exchanges;
  cluster.network().observers.on_post = [&](const Post& post) {
    if (post.kind == Post::Kind::read) exchanges.push_back(post.transfer.is_part_of_exchange);
  };
  const Buffer sent(rendezvous_bytes);
  std::vector<Buffer> received(2, Buffer(rendezvous_bytes));
  const auto begin_sending = [&](Rank from) {
    cluster[from].isend(sent, {1 - from, 0});
    cluster[1 - from].irecv(received[static_cast<std::size_t>(from)], {from, 0});
  };
  begin_sending(0);
  begin_sending(1);
  cluster.run_until_quiet();
  for (const Rank from : {0, 1}) {
    begin_sending(from);
    cluster.run_until_quiet();
  }
  EXPECT_EQ(exchanges, (std::vector<bool>{true, true, false, false}));
}

TEST(Rendezvous, SurvivesTheFailureOfTheNthRegistrationForEachN) {
  constexpr std::size_t rounds = 3;
  const auto exchange = [](Endpoint& self) {
    const Rank other = 1 - self.rank();
    std::vector<Buffer> sent;
    std::vector<Buffer> received(rounds, Buffer(rendezvous_bytes));
    std::vector<Request> requests;
    for (std::size_t round = 0; round < rounds; ++round) {
      requests.push_back(
          self.isend(sent.emplace_back(patterned(rendezvous_bytes, round)), {other, 0}));
      requests.push_back(self.irecv(received[round], {other, 0}));
    }
    self.wait_all(requests);
    EXPECT_TRUE(received == sent);
  };
  for (const Rendezvous protocol : {Rendezvous::get, Rendezvous::put}) {
    for (std::uint64_t failing = 1; failing <= 2 * rounds; ++failing) {
      ScriptedCluster cluster(job_with_rendezvous(protocol), {.failing_registration = failing});
      ASSERT_TRUE(finishes(run_programs(cluster, {exchange, exchange}))) << failing;
      EXPECT_GT(
          cluster[0].counters().registration_failures + cluster[1].counters().registration_failures,
          0U)
          << failing;
      for (const Rank rank : {0, 1}) EXPECT_EQ(cluster.transport(rank).registrations().count(), 0U);
    }
  }
}

TEST(Rendezvous, ReusesARegistrationUntilItsMemoryIsFreed) {
  ScriptedCluster cluster(job_with_rendezvous(Rendezvous::get));
  Buffer sent(rendezvous_bytes);
  Buffer received(rendezvous_bytes);
  const auto registrations_after_a_transfer = [&] {
    cluster[0].detach(cluster[0].isend(sent, {1, 0}));
    cluster[1].recv(received, {0, 0});
    cluster.run_until_quiet();
    return cluster[0].counters().registrations;
  };
  EXPECT_EQ(registrations_after_a_transfer(), 1U);
  EXPECT_EQ(registrations_after_a_transfer(), 1U);
  cluster.transport(0).registrations().unmap(sent);
  EXPECT_EQ(registrations_after_a_transfer(), 2U);
  cluster[0].forget_memory(sent);
  EXPECT_EQ(cluster.transport(0).registrations().count(), 0U);
}

}  // namespace
}  // namespace pollab::scripts
