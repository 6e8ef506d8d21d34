#include "pollab/backends/sim/working_set.hpp"

#include <gtest/gtest.h>

namespace pollab::sim {
namespace {

TEST(ListingPace, ListsLessAndLessOften) {
  ListingPace pace;
  std::vector<int> rounds;
  for (int round = 1; round <= 600; ++round) {
    if (pace.due(round, false) == WorkingSet::messages) rounds.push_back(round);
    EXPECT_FALSE(pace.due(round, false).has_value());
  }
  EXPECT_EQ(rounds, (std::vector{1, 4, 16, 64, 256, 511}));
}

TEST(ListingPace, ListsAtBothEndsOfALongLoopOfTests) {
  for (const int tests : {100, 1000}) {
    ListingPace pace;
    std::vector<WorkingSet> lists;
    for (int poll = 0; poll <= tests; ++poll) {
      if (const auto due = pace.due(0, poll < tests)) lists.push_back(*due);
    }
    const std::vector both{WorkingSet::tests, WorkingSet::messages};
    EXPECT_EQ(lists, tests == 100 ? std::vector<WorkingSet>{} : both);
  }
}

}  // namespace
}  // namespace pollab::sim
