// What the scripted fabric tells the engine about nodes.
#include <gmock/gmock.h>

#include "engine/scripts.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::scripts {
namespace {

using testing::ElementsAre;

std::vector<Rank> nodes_seen(const JobSpec& job, const Conditions& conditions = {}) {
  ScriptedCluster cluster(job, conditions);
  std::vector<Rank> nodes(static_cast<std::size_t>(job.ranks));
  for (Rank rank = 0; rank < job.ranks; ++rank) nodes[rank] = cluster[1].node_of(rank);
  return nodes;
}

TEST(ScriptedNodes, FollowTheJobUnlessTheConditionsPlaceEachRank) {
  EXPECT_THAT(nodes_seen({.ranks = 3}), ElementsAre(0, 1, 2));
  EXPECT_THAT(nodes_seen({.ranks = 3, .ranks_per_node = 2}), ElementsAre(0, 0, 1));
  EXPECT_THAT(nodes_seen({.ranks = 3}, {.node_of = {1, 0, 1}}), ElementsAre(1, 0, 1));
}

TEST(ScriptedNodes, MayHaveNoGapAndMissNoRank) {
  EXPECT_THROW(nodes_seen({.ranks = 3}, {.node_of = {0, 2, 2}}), InputError);
  EXPECT_THROW(nodes_seen({.ranks = 3}, {.node_of = {0, 1}}), InputError);
}

}  // namespace
}  // namespace pollab::scripts
