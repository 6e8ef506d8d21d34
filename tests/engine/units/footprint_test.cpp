#include <gtest/gtest.h>

#include "pollab/engine/counters.hpp"

namespace pollab {
namespace {

TEST(Footprint, KeepsThePartsOfTheLargerSumAndTheMostQueuePairsOfEither) {
  Footprint most = Footprint{.queue_pairs = 9, .ring_bytes = 70}.totalled();
  most.raise_to(Footprint{.queue_pairs = 2, .ring_bytes = 10, .buffer_bytes = 90}.totalled());
  EXPECT_EQ(most, (Footprint{100, 9, 10, 90}));
}

TEST(Footprint, LeavesUnexplainedWhatAFabricGaveOnlyAsASum) {
  Footprint sum{500, 3};
  sum += Footprint{.ring_bytes = 20}.totalled();
  EXPECT_EQ(sum.pinned_bytes, 520U);
  EXPECT_EQ(sum.unexplained_bytes(), 500U);
}

}  // namespace
}  // namespace pollab
