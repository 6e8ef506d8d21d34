// What depends on which ranks share a node: the collectives' messages, and the limits on peers.
#include "engine/scripts.hpp"
#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/engine/collectives/levels.hpp"

namespace pollab::scripts {
namespace {

using collectives::Group;

/// The messages of one collective, over all ranks, and what they paid for.
struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t between_nodes = 0;
  std::uint64_t bytes = 0;
  std::uint64_t copied_bytes = 0;
  std::uint64_t reduced_bytes = 0;
  std::uint64_t to_rank_0 = 0;
};

using CollectiveProgram = std::function<void(Endpoint&, const Group&)>;

/// Three nodes, which hold 4, 4 and 3 ranks.
JobSpec eleven_ranks(const EngineConfig& engine = {}) {
  return {.ranks = 11, .ranks_per_node = 4, .engine = engine};
}

Traffic traffic_of(JobSpec job, const CollectiveProgram& program) {
  constexpr Context context = 7;
  job.engine.fast_path = FastPath::off;
  job.engine.eager_limit = 1 << 20;
  Traffic traffic;
  Conditions conditions;
  conditions.defects.tamper = [&](const Post& post) {
    if (post.header.context != context) return;
    ++traffic.messages;
    traffic.bytes += post.payload.size();
    traffic.between_nodes += post.from / job.ranks_per_node != post.to / job.ranks_per_node;
    traffic.to_rank_0 += post.to == 0;
  };
  ScriptedCluster cluster(job, conditions);
  EXPECT_TRUE(finishes(cluster.run([&](Endpoint& endpoint) {
    program(endpoint, Group::world(endpoint, context));
    return std::string();
  })));
  for (Rank rank = 0; rank < job.ranks; ++rank) {
    traffic.copied_bytes += cluster.host(rank).charged(Work::copy);
    traffic.reduced_bytes += cluster.host(rank).charged(Work::reduce);
  }
  return traffic;
}

void meet(Endpoint& endpoint, const Group& group) {
  collectives::run(endpoint, group, collectives::barrier);
}

CollectiveProgram sum_of(std::size_t bytes, bool commutes = true) {
  return [=](Endpoint& endpoint, const Group& group) {
    const Buffer input(bytes);
    Buffer result(bytes);
    collectives::run(endpoint, group, collectives::allreduce, input, Bytes{result},
                     collectives::Reduction{[](ConstBytes, Bytes) {}, 8, commutes});
  };
}

CollectiveProgram broadcast_of(std::size_t bytes, Rank root = 0) {
  return [=](Endpoint& endpoint, const Group& group) {
    Buffer data = group.self == root ? patterned(bytes) : Buffer(bytes);
    collectives::run(endpoint, group, collectives::broadcast, Bytes{data}, root);
    EXPECT_TRUE(data == patterned(bytes));
  };
}

/// The same among members that are dealt to the nodes in turn, as by cyclic placement.
CollectiveProgram dealt(const CollectiveProgram& program) {
  return [=](Endpoint& endpoint, Group group) {
    const std::vector<Rank> ranks{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7};
    group.self = static_cast<Rank>(std::ranges::find(ranks, group.self) - ranks.begin());
    group.listed = std::make_shared<const std::vector<Rank>>(ranks);
    program(endpoint, group);
  };
}

TEST(Collectives, OnlyLeadersUseTheNetworkForShortMessages) {
  // Three leaders: two rounds of three; a fold, an exchange and an answer; a tree.
  for (const auto& [program, between_nodes] : std::vector<std::pair<CollectiveProgram, unsigned>>{
           {meet, 6}, {sum_of(8), 4}, {broadcast_of(8), 2}, {broadcast_of(8, 6), 2}}) {
    EXPECT_EQ(traffic_of(eleven_ranks(), program).between_nodes, between_nodes);
    EXPECT_EQ(traffic_of(eleven_ranks(), dealt(program)).between_nodes, between_nodes);
  }
  EXPECT_EQ(traffic_of(eleven_ranks(), broadcast_of(8, 6)).messages, 10U);
}

TEST(Collectives, AnOperationThatDoesNotCommuteHasTwoLevelsOnlyInBlocks) {
  EXPECT_EQ(traffic_of(eleven_ranks(), sum_of(8, false)).messages, 8U + 4 + 8);
  EXPECT_EQ(traffic_of(eleven_ranks(), dealt(sum_of(8, false))).messages, 3U + 8 * 3 + 3);
}

TEST(Collectives, ANamedAlgorithmIsFlatUnlessTwoLevelsAreAskedFor) {
  EngineConfig engine{.barrier = BarrierAlgorithm::dissemination};
  EXPECT_EQ(traffic_of(eleven_ranks(engine), meet).messages, 11U * 4);
  engine.barrier = BarrierAlgorithm::recursive_doubling;
  EXPECT_EQ(traffic_of(eleven_ranks(engine), meet).messages, 3U + 8 * 3 + 3);
  engine.collective_levels = CollectiveLevels::two_level;
  EXPECT_EQ(traffic_of(eleven_ranks(engine), meet).messages, 8U + 4 + 8);
  engine = {.collective_levels = CollectiveLevels::flat};
  EXPECT_EQ(traffic_of(eleven_ranks(engine), meet).messages, 11U * 4);
}

TEST(Collectives, EachAllreduceMovesAndReducesWhatItsAlgorithmDoes) {
  constexpr std::uint64_t bytes = 8 * 11 * 128;
  const auto by = [](AllreduceAlgorithm algorithm) {
    return traffic_of(eleven_ranks({.allreduce = algorithm}), sum_of(bytes));
  };
  const Traffic doubling = by(AllreduceAlgorithm::recursive_doubling);
  EXPECT_EQ(doubling.bytes, (3 + 8 * 3 + 3) * bytes);
  EXPECT_EQ(doubling.reduced_bytes, (3 + 8 * 3) * bytes);

  const Traffic halving = by(AllreduceAlgorithm::rabenseifner);
  EXPECT_EQ(halving.messages, 3U * 3 + 8 * 6 + 3);
  EXPECT_EQ(halving.reduced_bytes, 10 * bytes);
  EXPECT_EQ(by(AllreduceAlgorithm::automatic).messages, halving.messages);

  const Traffic ring = by(AllreduceAlgorithm::ring);
  EXPECT_EQ(ring.messages, 11U * 20);
  EXPECT_EQ(ring.bytes, 20 * bytes);
  EXPECT_EQ(ring.reduced_bytes, 10 * bytes);
  EXPECT_GE(ring.copied_bytes, ring.bytes + 11 * bytes);
}

TEST(Collectives, OpenMpisTreeSendsMostMessagesBetweenNodes) {
  const auto between_nodes = [](const EngineConfig& engine) {
    return traffic_of(eleven_ranks(engine), broadcast_of(8)).between_nodes;
  };
  EXPECT_EQ(between_nodes({.broadcast = BroadcastAlgorithm::binomial}), 7U);
  EXPECT_EQ(between_nodes({.collective_levels = CollectiveLevels::flat}), 2U);
}

TEST(Collectives, AScatteredBroadcastNeverWritesAtItsRoot) {
  for (Rank ranks = 2; ranks <= 21; ++ranks) {
    const JobSpec job{.ranks = ranks,
                      .ranks_per_node = 1,
                      .engine = {.broadcast = BroadcastAlgorithm::scatter_allgather}};
    EXPECT_EQ(traffic_of(job, broadcast_of(47)).to_rank_0, 0U) << ranks;
  }
}

TEST(Collectives, OnlyAVeryLongBroadcastIsScattered) {
  const JobSpec job{.ranks = 8, .ranks_per_node = 1};
  EXPECT_EQ(traffic_of(job, broadcast_of((512 << 10) - 1)).messages, 7U);
  EXPECT_EQ(traffic_of(job, broadcast_of(512 << 10)).messages, 7U + 7 * 3);
}

TEST(Collectives, ALinearAlltoallSendsEverythingBeforeItHearsAnything) {
  ScriptedCluster cluster({.ranks = 20, .engine = {.alltoall = AlltoallAlgorithm::linear}});
  Buffer blocks(20);
  collectives::start(cluster[0], Group::world(cluster[0], 0), collectives::alltoall, blocks,
                     Bytes{blocks});
  EXPECT_EQ(cluster[0].counters().messages, 19U);
}

TEST(Collectives, MembersThatShareAMapFillItOnce) {
  const auto map = std::make_shared<collectives::NodeMap>();
  traffic_of(eleven_ranks(), [&](Endpoint& endpoint, Group group) {
    group.nodes = map;
    meet(endpoint, group);
  });
  EXPECT_EQ(map->leaders(), (std::vector<Rank>{0, 4, 8}));
  EXPECT_EQ(map->residents(2), (std::vector<Rank>{8, 9, 10}));
}

/// Rank 0 hears from its node's three other ranks, and then from three on another node. Returns
/// those whose next message goes into a ring without a completion.
std::vector<Rank> polled_senders(const EngineConfig& engine) {
  ScriptedCluster cluster({.ranks = 7, .ranks_per_node = 4, .engine = engine});
  for (Rank sender = 1; sender < cluster.size(); ++sender) {
    for (Tag tag = 0; tag < 5; ++tag) {
      const Request receive = cluster[0].irecv({}, {sender, tag});
      send_empty(cluster[sender], 0, 1, tag);
      cluster.run_until_quiet();
      cluster[0].release(receive);
    }
  }
  std::vector<Rank> polled;
  for (Rank sender = 1; sender < cluster.size(); ++sender) {
    send_empty(cluster[sender], 0);
    if (!cluster.in_flight(sender, 0).back().completes) polled.push_back(sender);
  }
  return polled;
}

TEST(PeerLimits, ANodesOwnPeersHaveASetOfTheirOwn) {
  const std::vector<Rank> two_of_each{1, 2, 4, 5};
  EXPECT_EQ(polled_senders({.ring_threshold = 1, .ring_limit = 2, .idle_rings = 3}), two_of_each);
  EXPECT_EQ(polled_senders({.polling = "auto", .strategy_values = {{"auto_limit", 2}}}),
            two_of_each);
  EXPECT_EQ(polled_senders({.polling = "hot-set",
                            .strategy_values = {{"hot_limit", 2}},
                            .fast_path = FastPath::always}),
            two_of_each);
}

}  // namespace
}  // namespace pollab::scripts
