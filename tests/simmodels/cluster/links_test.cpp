// However the network saves events, every parcel arrives as it would with one for each hop.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "simmodels/cluster/chunk_by_chunk.hpp"

namespace pollab::sim {
namespace {

class EventsOnly final : public Scheduler {
 public:
  void run(std::function<void(Picoseconds)> on_timer) override { on_timer(never); }
  void set_timer(Picoseconds) override {}
  void cancel_timer() override {}
  void start_flow(Node, Node, std::uint64_t, std::function<void(Picoseconds)>) override {}
};

/// A drawn platform, and the parcels that its ranks send.
struct DrawnTraffic {
  explicit DrawnTraffic(std::uint64_t seed) : random(seed) {
    ranks = among({2, 3, 8, 24, 60});
    ranks_per_node = among({1, 1, 2, 5});
    platform.topology = among<const char*>({"switch", "fat-tree", "fat-tree", "dragonfly"});
    platform.switch_ports = platform.topology == "dragonfly" ? 8 : among({4U, 6U});
    platform.oversubscription = among({1.0, 3.0});
    // Round numbers make ties, and those of 1 << 17 fall on the edges of windows.
    const Picoseconds unit{among({1000, 1000, 1013, 1024})};
    Hardware& hardware = platform.hardware;
    hardware.link_latency = unit * among({0, 1, 35, 128, 2000});
    hardware.switch_latency = unit * among({0, 0, 128, 213});
    hardware.pcie_latency = unit * among({1, 256});
    hardware.link_bandwidth = among({1.0, 12.27, 1000 / 64.0});
    hardware.pcie_bandwidth = among({0.5, 13.75, 1000 / 64.0, 1e12});
    hardware.chunk_bytes = among({256U, 1024U, 8595U});
    hardware.message_gap = unit * among({0, 14, 64});
    hardware.transfer_gap = unit * among({0, 98});
    hardware.queue_pair_cache = among({0U, 1U, 3U});
    hardware.queue_pair_miss_latency = unit * 150;
    turnaround = unit * among({0, 512});

    // From all at once to each alone on the network.
    const std::uint64_t span = among({1U, 2'000U, 50'000U, 3'000'000U});
    const Rank receivers = among({1, 2, ranks, ranks});
    for (std::uint64_t post = 0; post < 80; ++post) {
      TestParcel parcel;
      parcel.to = static_cast<Rank>(below(receivers));
      parcel.from = (parcel.to + 1 + static_cast<Rank>(below(ranks - 1))) % ranks;
      parcel.order = Parcel::order_of(parcel.from, post);
      parcel.bytes = size();
      parcel.is_user_memory = below(2) == 0;
      parcel.opens_queue_pair = below(3) == 0;
      parcel.response_bytes = below(3) == 0 ? size() : 0;
      // Within one adapter a chunk lands just as the next leaves, and its cache may see either
      // first.
      if (hardware.queue_pair_cache > 0 &&
          parcel.from / ranks_per_node == parcel.to / ranks_per_node)
        parcel.bytes = parcel.response_bytes = 32;
      parcels.push_back(parcel);
      departures.push_back(unit * static_cast<std::int64_t>(below(span)));
    }
  }

  template <class Count>
  std::uint64_t below(Count count) {
    return random() % static_cast<std::uint64_t>(count);
  }
  template <class Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  std::uint64_t size() {
    const std::uint64_t chunk = platform.hardware.chunk_bytes;
    return among<std::uint64_t>({1, 32, chunk + 64, chunk + 65, 4 * chunk, 1 + below(12 * chunk)});
  }

  std::mt19937_64 random;
  Rank ranks;
  Rank ranks_per_node;
  PlatformConfig platform;
  Picoseconds turnaround;
  std::vector<TestParcel> parcels;
  std::vector<Picoseconds> departures;
};

/// Notes each arrival, and answers as an adapter does a read.
struct Arrivals final : Recipient {
  void on_arrival(Parcel& parcel, Picoseconds now) override {
    log.emplace_back(parcel.order, now.count(), parcel.tail.count());
    parcel.bytes = std::exchange(static_cast<TestParcel&>(parcel).response_bytes, 0);
    if (parcel.bytes == 0) return;
    std::swap(parcel.from, parcel.to);
    parcel.is_response = true;
    send(parcel, std::max(now, parcel.tail) + turnaround);
  }
  void prefetch_for(const Parcel& /*parcel*/) const override {}

  void start(DrawnTraffic& traffic) {
    turnaround = traffic.turnaround;
    for (std::size_t at = 0; at < traffic.parcels.size(); ++at)
      send(traffic.parcels[at], traffic.departures[at]);
  }

  std::function<void(Parcel&, Picoseconds)> send;
  Picoseconds turnaround{};
  std::vector<std::tuple<std::uint64_t, std::int64_t, std::int64_t>> log;
};

/// Without `stepping`, those of the plain model.
auto arrivals_of(DrawnTraffic traffic, std::optional<Stepping> stepping) {
  const PlatformConfig& platform = traffic.platform;
  const NodeLayout layout{platform, traffic.ranks, traffic.ranks_per_node};
  const std::unique_ptr<Topology> topology = make_builtin_topology(platform, layout.adapters());
  Arrivals arrivals;
  if (!stepping) {
    ChunkByChunk model{*topology, platform.hardware, layout, arrivals};
    arrivals.send = [&](Parcel& parcel, Picoseconds time) { model.send(parcel, time); };
    arrivals.start(traffic);
    model.run();
    return arrivals.log;
  }

  struct Standstill {};
  EventsOnly scheduler;
  Rank running_rank = -1;
  Kernel kernel{scheduler, platform, running_rank};
  Network network{kernel, *topology, platform, layout, arrivals, WithinNode::adapter, *stepping};
  arrivals.send = [&](Parcel& parcel, Picoseconds time) { network.send(parcel, time); };
  arrivals.start(traffic);
  EXPECT_THROW(kernel.run([] { throw Standstill{}; }), Standstill);
  EXPECT_EQ(network.bytes_on_wires(), 0U);
  return arrivals.log;
}

TEST(Links, GiveThePicosecondsOfAnEventForEachChunkOnEachLink) {
  const char* chosen = std::getenv("POLLAB_LINK_SEEDS");
  const std::uint64_t seeds = chosen != nullptr ? std::stoull(chosen) : 200;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const DrawnTraffic traffic{seed};
    const auto expected = arrivals_of(traffic, std::nullopt);
    ASSERT_GE(expected.size(), traffic.parcels.size());
    ASSERT_EQ(arrivals_of(traffic, Stepping::fewest_events), expected) << "seed " << seed;
    ASSERT_EQ(arrivals_of(traffic, Stepping::each_hop), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pollab::sim
