#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/cluster/event_queue.hpp"
#include "pollab/simmodels/cluster/noise.hpp"
#include "pollab/simmodels/cluster/queue_pair_cache.hpp"
#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {
namespace {

TEST(EventQueue, AgreesWithASortedSetForNearAndFarEvents) {
  std::mt19937_64 random(1);
  EventQueue queue;
  std::multiset<Event> expected;
  Picoseconds now{0};
  for (int step = 0; step < 30'000; ++step) {
    if (expected.empty() || random() % 100 < (step % 2000 < 1000 ? 60 : 40)) {
      const Picoseconds delay{random() % (std::uint64_t{1} << random() % 30)};
      const Event event{.time = now + delay, .order = random() % 4};
      queue.push(event);
      expected.insert(event);
      continue;
    }
    const Event first = expected.extract(expected.begin()).value();
    ASSERT_EQ(queue.next_time(), first.time);
    const Event popped = queue.pop();
    ASSERT_EQ(popped.time, first.time);
    ASSERT_EQ(popped.order, first.order);
    ASSERT_EQ(queue.empty(), expected.empty());
    now = first.time;
  }
}

TEST(EventQueue, SortsBurstsThatFillItsBucketsAndTieInTime) {
  std::mt19937_64 random(2);
  for (const std::uint64_t spread_ps : {1, 100, 20'000, 300'000}) {
    EventQueue queue;
    std::vector<Event> events(3000);
    for (Event& event : events) {
      event = {.time = Picoseconds{1'000'000 + random() % spread_ps}, .order = random()};
      queue.push(event);
    }
    std::sort(events.begin(), events.end());
    for (const Event& expected : events) ASSERT_EQ(queue.pop().order, expected.order) << spread_ps;
    EXPECT_TRUE(queue.empty());
  }
}

TEST(Noise, TakesItsShareOfEachPeriodAndWallTimeUndoesIt) {
  const Noise noise(Picoseconds{50}, Picoseconds{20}, 7, 3);
  EXPECT_EQ(noise.core_time(Picoseconds{5000}), Picoseconds{3000});
  for (Picoseconds core{1}; core < Picoseconds{3000}; ++core) {
    const Picoseconds wall = noise.wall_time(core);
    ASSERT_EQ(noise.core_time(wall), core);
    ASSERT_LT(noise.core_time(wall - Picoseconds{1}), core);
  }
}

TEST(QueuePairCache, ForgetsTheLeastRecentlyUsed) {
  QueuePairCache cache(2);
  std::string evictions;
  for (const unsigned pair : {1, 2, 1, 3, 1, 2}) evictions += cache.evicts_for(pair) ? 'y' : 'n';
  EXPECT_EQ(evictions, "nnnyny");
}

TEST(QueuePairCache, AgreesWithAListInOrderOfUse) {
  std::mt19937_64 random(1);
  for (const std::size_t capacity : {1, 3, 40}) {
    QueuePairCache cache(capacity);
    std::vector<std::uint64_t> oldest_first;
    for (std::uint64_t use = 0; use < 20'000; ++use) {
      // Spells in which a few pairs are busy leave others at hand for long.
      const std::uint64_t pairs = use / 2000 % 2 == 0 ? 3 * capacity : 2;
      const std::uint64_t pair = random() % pairs * 3;
      std::erase(oldest_first, pair);
      oldest_first.push_back(pair);
      const bool overflows = oldest_first.size() > capacity;
      if (overflows) oldest_first.erase(oldest_first.begin());
      ASSERT_EQ(cache.evicts_for(pair), overflows) << "use " << use << " with " << capacity;
    }
  }
}

std::unique_ptr<Topology> topology_of(const char* name, std::uint32_t ports, Node nodes,
                                      double oversubscription = 1) {
  return make_builtin_topology(
      {.topology = name, .switch_ports = ports, .oversubscription = oversubscription}, nodes);
}

/// How many routes use the busiest link, when every node sends to the one `shift` after it.
int busiest_link(Topology& topology, Node nodes, Node shift) {
  std::map<std::uint32_t, int> load;
  int most = 0;
  for (Node from = 0; from < nodes; ++from) {
    const Node to = (from + shift) % nodes;
    const std::uint32_t length = topology.route_length(from, to);
    EXPECT_EQ(topology.link_at(from, to, 0, length), Topology::egress_link(from));
    EXPECT_EQ(topology.link_at(from, to, length - 1, length), Topology::ingress_link(to));
    for (std::uint32_t hop = 0; hop < length; ++hop) {
      const LinkId id = topology.link_at(from, to, hop, length);
      EXPECT_LT(id, topology.link_count());
      most = std::max(most, ++load[id]);
    }
  }
  return most;
}

TEST(FatTree, GrowsATierWhenItsSwitchesAreFull) {
  for (const auto& [nodes, links] : {std::pair{36U, 2U}, {37, 4}, {648, 4}, {649, 6}, {11665, 8}}) {
    EXPECT_EQ(topology_of("fat-tree", 36, nodes)->route_length(0, nodes - 1), links) << nodes;
  }
  EXPECT_EQ(topology_of("fat-tree", 36, 649)->route_length(0, 17), 2);
  EXPECT_EQ(topology_of("switch", 36, 100'000)->route_length(0, 99'999), 2);
}

TEST(FatTree, CarriesAnyShiftWithoutSharingUnlessOversubscribed) {
  for (const Node shift : {1, 5, 16, 77}) {
    EXPECT_EQ(busiest_link(*topology_of("fat-tree", 8, 128), 128, shift), 1);
  }
  EXPECT_EQ(busiest_link(*topology_of("fat-tree", 36, 108, 3), 108, 27), 3);
}

TEST(Dragonfly, HasMinimalRoutesAndOneCableBetweenTwoGroupsWhenFull) {
  // Two nodes on each of four routers make a group, and there can be nine groups.
  const auto dragonfly = topology_of("dragonfly", 7, 72);
  EXPECT_EQ(dragonfly->route_length(0, 1), 2);
  EXPECT_EQ(dragonfly->route_length(0, 7), 3);
  std::set<std::uint32_t> lengths;
  for (Node to = 8; to < 72; ++to) lengths.insert(dragonfly->route_length(0, to));
  EXPECT_EQ(lengths, (std::set<std::uint32_t>{3, 4, 5}));
  EXPECT_EQ(busiest_link(*dragonfly, 72, 8), 8);
  EXPECT_EQ(busiest_link(*topology_of("dragonfly", 7, 16), 16, 8), 1);
  EXPECT_THROW(topology_of("dragonfly", 7, 73), InputError);
}

}  // namespace
}  // namespace pollab::sim
