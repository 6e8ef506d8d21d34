// The engine's table of peers.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "pollab/engine/peer.hpp"

namespace pollab {
namespace {

TEST(PeerTable, KeepsEachPeerInOnePlaceAndListsNoOthers) {
  const EngineConfig config;
  PeerTable table{config};
  std::minstd_rand random{1};
  std::map<Rank, const Peer*> places;
  for (int step = 0; step < 400; ++step) {
    const auto rank = static_cast<Rank>(random() % 300);
    const Peer& peer = table[rank];
    ASSERT_EQ(peer.rank, rank);
    ASSERT_EQ(places.try_emplace(rank, &peer).first->second, &peer);
  }

  std::map<Rank, const Peer*> listed;
  for (const Peer* peer : table.busiest_first())
    ASSERT_TRUE(listed.emplace(peer->rank, peer).second);
  EXPECT_EQ(listed, places);
}

}  // namespace
}  // namespace pollab
