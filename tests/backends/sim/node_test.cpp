// Sockets, caches, shared memory bandwidth and several adapters, on hardware with round numbers.
#include <algorithm>

#include "backends/sim/test_job.hpp"

namespace pollab::sim {
namespace {

const WrittenKeys two_sockets_of_four{{"ranks_per_node", "8"},
                                      {"platform.sockets_per_node", "2"},
                                      {"platform.cores_per_cache", "2"},
                                      {"platform.cross_cache_latency", "100 ns"},
                                      {"platform.cross_socket_latency", "400 ns"},
                                      {"engine.fast_path", "always"}};

double arrival_from_rank_0_ns(Rank receiver, const WrittenKeys& more, std::size_t bytes = 0) {
  TestJob job(8, two_sockets_of_four);
  job.set(more);
  job.set({{"platform.aligned_probe_curve", "1:0.001"}});
  return job.finish_ns([&](Endpoint& rank) {
    if (rank.rank() == 0) send_bytes(rank, receiver, bytes);
    if (rank.rank() == receiver) receive_bytes(rank, 0, bytes);
  })[static_cast<std::size_t>(receiver)];
}

TEST(Node, LatencyGrowsFromCacheToSocketToNode) {
  EXPECT_NEAR(arrival_from_rank_0_ns(1, {}), 50, 0.1);
  EXPECT_NEAR(arrival_from_rank_0_ns(3, {}), 150, 0.1);
  EXPECT_NEAR(arrival_from_rank_0_ns(4, {}), 450, 0.1);
}

TEST(Node, CyclicPlacementPutsConsecutiveRanksOnDifferentSockets) {
  const WrittenKeys dealt{{"platform.placement", "block:cyclic"}};
  EXPECT_NEAR(arrival_from_rank_0_ns(1, dealt), 450, 0.1);
  EXPECT_NEAR(arrival_from_rank_0_ns(2, dealt), 50, 0.1);
  EXPECT_NEAR(arrival_from_rank_0_ns(4, dealt), 150, 0.1);
}

TEST(Node, CyclicPlacementDealsRanksOverTheNodes) {
  const TestJob job(7, {{"ranks_per_node", "3"}, {"platform.placement", "cyclic"}});
  EXPECT_EQ(job.measure([](Endpoint& rank) { return rank.node_of(rank.rank()); }),
            (std::vector<double>{0, 1, 2, 0, 1, 2, 0}));
}

TEST(Node, BothCopiesOfAPacketAreSlowerAcrossSockets) {
  const WrittenKeys slower{{"platform.cross_socket_slowdown", "3"}};
  EXPECT_NEAR(arrival_from_rank_0_ns(1, slower, 1000), 50 + 2 * 1000, 0.1);
  EXPECT_NEAR(arrival_from_rank_0_ns(4, slower, 1000), 450 + 2 * 3000, 0.1);
}

TEST(Node, ASendToANewPeerFirstFetchesTheEndOfItsQueue) {
  TestJob job(8, two_sockets_of_four);
  job.set({{"engine.fast_path", "off"}});
  const std::vector<double> times = job.finish_ns([](Endpoint& rank) {
    for (const Rank peer : {4, 4, 4, 1, 4}) {
      if (rank.rank() == 0) send_bytes(rank, peer, 0);
      if (rank.rank() == peer) receive_bytes(rank, 0, 0);
    }
  });
  EXPECT_NEAR(times[0], 450 + 50 + 450, 0.1);
}

/// A core copies 1 MiB in 100 us, and a socket two at once.
std::vector<double> copying_us(Rank copiers, const WrittenKeys& more) {
  TestJob job(8, two_sockets_of_four);
  job.set({{"platform.copy_bandwidth", "10.48576"}, {"platform.memory_bandwidth", "20.97152"}});
  job.set(more);
  std::vector<double> times = job.finish_ns([copiers](Endpoint& rank) {
    if (rank.rank() < copiers) rank.charge(Work::copy, 1 << 20);
  });
  for (double& time : times) time /= 1000;
  return times;
}

TEST(Node, ASocketsRanksShareItsMemoryBandwidthEvenly) {
  EXPECT_NEAR(copying_us(1, {})[0], 100, 0.01);
  const std::vector<double> full = copying_us(8, {});
  EXPECT_NEAR(std::ranges::max(full), 200, 4);
  EXPECT_GT(std::ranges::min(full), 185);
}

TEST(Node, RanksOnDifferentSocketsDoNotSlowEachOthersCopies) {
  EXPECT_NEAR(std::ranges::max(copying_us(4, {})), 200, 4);
  EXPECT_NEAR(std::ranges::max(copying_us(4, {{"platform.placement", "cyclic"}})), 100, 4);
}

/// Each of the first node's four ranks sends 100,000 bytes to one of the second.
double four_streams_us(const WrittenKeys& more) {
  TestJob job(8, {{"ranks_per_node", "4"}, {"platform.sockets_per_node", "2"}});
  job.set(more);
  return std::ranges::max(job.finish_ns([](Endpoint& rank) {
           if (rank.rank() < 4) send_bytes(rank, rank.rank() + 4, 100'000);
           if (rank.rank() >= 4) receive_bytes(rank, rank.rank() - 4, 100'000);
         })) /
         1000;
}

TEST(Node, EachAdapterHasALinkOfItsOwn) {
  EXPECT_NEAR(four_streams_us({}), 400, 5);
  EXPECT_NEAR(four_streams_us({{"platform.adapters_per_node", "2"}}), 200, 5);
  EXPECT_NEAR(four_streams_us({{"platform.adapters_per_node", "4"}}), 100, 5);
}

TEST(Node, OnlyARankWhoseSocketHasNoAdapterPaysForTheDetour) {
  const auto detour_ns = [](const char* adapters) {
    TestJob job(8, {{"ranks_per_node", "4"},
                    {"platform.sockets_per_node", "2"},
                    {"platform.adapters_per_node", adapters}});
    const double near_ns = job.finish_ns(one_message(8)).back();
    job.set({{"platform.far_adapter_latency", "70 ns"}});
    return job.finish_ns(one_message(8)).back() - near_ns;
  };
  EXPECT_NEAR(detour_ns("1"), 70, 0.1);
  EXPECT_NEAR(detour_ns("2"), 0, 0.1);
}

}  // namespace
}  // namespace pollab::sim
