#include "pollab/engine/peer_set.hpp"

#include <gtest/gtest.h>

namespace pollab {
namespace {

TEST(PeerSet, ARangeBehavesLikeTheListOfItsMembers) {
  constexpr Rank end = 6;
  for (Rank self = 0; self < end; ++self) {
    const PeerSet range = PeerSet::everyone(end, self);
    PeerSet list;
    for (Rank rank = end - 1; rank >= 0; --rank) {
      if (rank != self) list.insert(rank);
    }

    ASSERT_EQ(range.size(), list.size());
    for (std::size_t index = 0; index < list.size(); ++index) EXPECT_EQ(range[index], list[index]);
    for (Rank rank = 0; rank <= end + 1; ++rank) {
      EXPECT_EQ(range.contains(rank), list.contains(rank));
      EXPECT_EQ(range.count_below(rank), list.count_below(rank));
    }
  }
}

}  // namespace
}  // namespace pollab
