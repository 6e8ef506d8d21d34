#include "pollab/engine/schedule.hpp"

#include <gtest/gtest.h>

namespace pollab {
namespace {

TEST(Schedule, CoversTheCompletionQueueEvenJustAfterItsPeriodWasLowered) {
  Schedule schedule{.segments = {{.source = Source::completions}}, .completion_period = 5};
  EXPECT_EQ(schedule.passes_to_cover(), 5U);
  schedule.completion_skips_left = 3;
  schedule.completion_period = 1;
  EXPECT_EQ(schedule.passes_to_cover(), 4U);
}

}  // namespace
}  // namespace pollab
