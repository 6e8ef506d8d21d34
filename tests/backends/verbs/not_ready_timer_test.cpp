#include "pollab/backends/verbs/not_ready_timer.hpp"

#include <gtest/gtest.h>

namespace pollab::verbs {
namespace {

using namespace std::chrono_literals;

// The codes are those of ibv_modify_qp's min_rnr_timer.
TEST(NotReadyTimer, IsTheShortestThatIsLongEnough) {
  const std::pair<Picoseconds, int> cases[] = {
      {1ns, 1},    {10us, 1},    {11us, 2},     {30us, 3},      {50us, 5},  {640us, 12},
      {641us, 13}, {1280us, 14}, {61440us, 25}, {491520us, 31}, {500ms, 0}, {1s, 0}};
  for (const auto& [delay, code] : cases)
    EXPECT_EQ(not_ready_timer_code(delay), code) << delay.count();
}

}  // namespace
}  // namespace pollab::verbs
