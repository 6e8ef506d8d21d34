// What adapters, wires and topologies do to a message's time.
#include "backends/sim/test_job.hpp"

namespace pollab::sim {
namespace {

/// The passes of round_hardware take a few picoseconds.
constexpr double rounding_ns = 0.05;
/// PCIe twice, two links, and a header of 24 bytes.
constexpr double empty_message_ns = 2 * 250 + 2 * 100 + 24;

TEST(Network, ARingMessageTakesItsLatenciesAndItsBytesOnce) {
  TestJob job(2, {{"engine.fast_path", "always"},
                  {"platform.receive_latency", "30 ns"},
                  {"platform.fetch_latency", "400 ns"}});
  constexpr double empty_frame_ns = empty_message_ns + 16;
  EXPECT_NEAR(job.finish_ns(one_message(8))[1], empty_frame_ns + 8, rounding_ns);
  EXPECT_NEAR(job.finish_ns(one_message(1000))[1], empty_frame_ns + 1000 + 400, rounding_ns);
  job.set({{"engine.fast_path", "off"}});
  EXPECT_NEAR(job.finish_ns(one_message(8))[1], empty_message_ns + 8 + 30, rounding_ns);
  job.set({{"ranks_per_node", "2"}});
  // A first send also fetches the end of the queue.
  EXPECT_NEAR(job.finish_ns(one_message(8))[1], 8 + 2 * 50, rounding_ns);
}

TEST(Network, AFatTreeAddsTheLatencyOfEachLink) {
  const TestJob job(16, {{"platform.topology", "fat-tree"}, {"platform.switch_ports", "4"}});
  EXPECT_NEAR(job.finish_ns(one_message(0)).back(), empty_message_ns + 4 * 100, rounding_ns);
}

TEST(Network, ALongTransferRunsAtTheSlowerOfPcieAndTheWire) {
  for (const char* rendezvous : {"put", "get"}) {
    TestJob job(2, {{"engine.rendezvous", rendezvous}, {"platform.pcie_bandwidth", "1.25"}});
    EXPECT_NEAR(job.finish_ns(one_message(1'000'000))[1], 1e6, 1.5e4);
    job.set({{"platform.pcie_bandwidth", "0.5"}});
    EXPECT_NEAR(job.finish_ns(one_message(1'000'000))[1], 2e6, 2e4);
  }
}

TEST(Network, AShortMessagePassesALongTransferToAnotherPeer) {
  const auto finish = TestJob(3).finish_ns([](Endpoint& rank) {
    std::vector<std::byte> data(1'000'000);
    if (rank.rank() == 0) {
      const Request long_send = rank.isend(data, {.peer = 1});
      rank.compute(100us);
      send_bytes(rank, 2, 8);
      rank.wait(long_send);
    } else {
      rank.recv(data, {.peer = 0});
    }
  });
  EXPECT_GT(finish[1], 1e6);
  EXPECT_LT(finish[2], 100e3 + 3 * 4096);
}

/// Rank 0 sends to each of the others in turn, so many times.
std::function<void(Endpoint&)> stream(int messages, std::size_t bytes = 0) {
  return [=](Endpoint& rank) {
    for (int sent = 0; sent < messages; ++sent) {
      if (rank.rank() > 0) receive_bytes(rank, 0, bytes);
      for (Rank peer = 1; rank.rank() == 0 && peer < rank.size(); ++peer)
        send_bytes(rank, peer, bytes);
    }
  };
}

TEST(Adapter, KeepsToItsMessageRate) {
  const TestJob job(2, {{"platform.message_gap", "1 us"}});
  EXPECT_NEAR(job.finish_ns(stream(11))[1], 10'000 + empty_message_ns, rounding_ns);
}

TEST(Adapter, HoldsBackASenderWhoseSendQueueIsFull) {
  TestJob job(2);
  job.platform.queues.send_queue_entries = 100;
  EXPECT_LT(job.finish_ns(stream(100, 976))[0], 1);
  job.set({{"platform.send_queue_entries", "10"}});
  EXPECT_NEAR(job.finish_ns(stream(100, 976))[0], 90'000, 1000);
}

TEST(Adapter, StallsOnceItHasMoreQueuePairsThanItCaches) {
  TestJob job(4,
              {{"platform.queue_pair_miss_latency", "1 us"}, {"platform.queue_pair_cache", "3"}});
  EXPECT_LT(job.finish_ns(stream(10))[3], 6000);
  job.set({{"platform.queue_pair_cache", "2"}});
  // The third pair is the first that might not fit. From there two find room, and 26 evict.
  EXPECT_NEAR(job.finish_ns(stream(10))[3], 26'000 + empty_message_ns, 1);
}

TEST(Adapter, RetriesUntilTheReceiverIsReady) {
  const TestJob job(2, {{"engine.receive_queue_entries", "2"}});
  const auto refusals = job.measure([](Endpoint& rank) {
    if (rank.rank() == 1) rank.compute(95us);
    stream(3)(rank);
    return static_cast<double>(rank.counters().receiver_not_ready);
  });
  EXPECT_EQ(refusals[1], 10);
}

TEST(Adapter, DropsWhatIsSentToAFinishedRank) {
  const TestJob job(3, {{"engine.receive_queue_entries", "2"}});
  const JobResult result = job.run([](Endpoint& rank) {
    for (int sent = 0; rank.rank() == 1 && sent < 200; ++sent) send_bytes(rank, 2, 8);
    if (rank.rank() != 1) return;
    rank.finalize();
    rank.sleep(1s);
  });
  EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
}

TEST(Footprint, CountsARingForEveryPeerAndAQueuePairForEachOnAnotherNode) {
  TestJob job(6, {{"ranks_per_node", "4"}, {"engine.fast_path", "off"}});
  const auto pinned = [](Endpoint& rank) {
    return static_cast<double>(rank.footprint().pinned_bytes);
  };
  const auto queue_pairs = [](Endpoint& rank) {
    stream(1)(rank);
    return static_cast<double>(rank.footprint().queue_pairs);
  };
  const double without_rings = job.measure(pinned)[0];
  EXPECT_EQ(job.measure(queue_pairs)[0], 2);
  job.set({{"engine.fast_path", "always"},
           {"engine.ring_slots", "4"},
           {"engine.ring_slot_bytes", "1000"}});
  EXPECT_EQ(job.measure(pinned)[0], without_rings + 5 * 4000);
  EXPECT_EQ(job.measure(queue_pairs), (std::vector<double>{2, 2, 2, 2, 4, 4}));
}

/// The time for every rank to exchange with those at the given distances.
double exchange_ns(const TestJob& job, const std::vector<Rank>& distances, std::size_t bytes) {
  const auto finish = job.finish_ns([&](Endpoint& rank) {
    const std::vector<std::byte> out(bytes);
    std::vector<std::vector<std::byte>> in(distances.size(), out);
    std::vector<Request> requests;
    for (std::size_t index = 0; index < distances.size(); ++index) {
      const Rank behind = (rank.rank() + rank.size() - distances[index]) % rank.size();
      requests.push_back(rank.irecv(in[index], Envelope{.peer = behind}));
      requests.push_back(rank.isend(out, {.peer = (rank.rank() + distances[index]) % rank.size()}));
    }
    rank.wait_all(requests);
  });
  return *std::max_element(finish.begin(), finish.end());
}

TEST(Network, PacketsAgreeWithSimGridsFlows) {
  struct Case {
    Rank ranks;
    const char* topology;
    const char* oversubscription;
    std::vector<Rank> distances;
    std::size_t bytes;
  };
  for (const Case& one :
       {Case{2, "switch", "1", {1}, 8}, Case{16, "switch", "1", {1, 5, 11}, 256 << 10},
        Case{64, "dragonfly", "1", {1, 32}, 256 << 10},
        Case{64, "fat-tree", "3", {12, 31}, 256 << 10}, Case{256, "fat-tree", "1", {1, 16, 240}, 8},
        Case{256, "fat-tree", "1", {1, 16, 240}, 64 << 10},
        Case{256, "fat-tree", "3", {128}, 128 << 10}}) {
    TestJob job(one.ranks, {{"platform.topology", one.topology},
                            {"platform.switch_ports", "16"},
                            {"platform.oversubscription", one.oversubscription}});
    const double by_packets = exchange_ns(job, one.distances, one.bytes);
    job.set({{"platform.network", "flow"}});
    const double by_flows = exchange_ns(job, one.distances, one.bytes);
    EXPECT_NEAR(by_packets / by_flows, 1, 0.1) << one.ranks << " ranks, " << one.topology;
    RecordProperty(std::to_string(one.ranks) + "-" + one.topology + "-" + std::to_string(one.bytes),
                   std::to_string(by_packets / by_flows));
  }
}

}  // namespace
}  // namespace pollab::sim
