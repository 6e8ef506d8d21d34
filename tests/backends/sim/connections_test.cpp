// A rank's record of its queue pairs.
#include "pollab/backends/sim/connections.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace pollab::sim {
namespace {

TEST(Connections, AgreeWithTwoSets) {
  std::minstd_rand random{1};
  Connections connections;
  std::set<Rank> connected;
  std::set<Rank> posted_to;
  for (int step = 0; step < 2000; ++step) {
    const auto peer = static_cast<Rank>(random() % 300 + random() % 2 * 4'000'000);
    ASSERT_EQ(connections.is_connected(peer), connected.contains(peer));
    if (random() % 2 == 0) {
      ASSERT_EQ(connections.connect(peer), connected.insert(peer).second);
    } else {
      ASSERT_EQ(connections.note_post(peer), posted_to.insert(peer).second);
    }
    ASSERT_EQ(connections.size(), connected.size());
  }
}

}  // namespace
}  // namespace pollab::sim
