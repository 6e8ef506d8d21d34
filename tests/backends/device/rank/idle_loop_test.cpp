#include "pollab/backends/device/rank/idle_loop.hpp"

#include <gtest/gtest.h>

#include <random>

namespace pollab::device::rank {
namespace {

using namespace std::chrono_literals;

/// Polls one queue every 50 ns, and on every Nth pass reads a clock instead.
struct Library {
  std::int64_t pass() {
    now += 50ns;
    const bool reads_clock = ++passes % every == 0;
    return loop.step(reads_clock ? 0 : 1, reads_clock, now);
  }
  std::int64_t pass_until_skip() {
    while (passes < 1'000'000) {
      if (const std::int64_t rounds = pass()) return rounds;
    }
    return 0;
  }

  std::size_t every;
  IdleLoop loop;
  Picoseconds now{0};
  std::size_t passes = 0;
};

TEST(IdleLoop, ARoundIncludesTheWorkOfEveryNthPass) {
  for (const std::size_t every : {1, 8, 100, 1000}) {
    Library library{every};
    EXPECT_GT(library.pass_until_skip(), 0);
    EXPECT_GE(library.passes, IdleLoop::literal_steps);
    EXPECT_EQ(library.loop.round().steps, every);
    EXPECT_EQ(library.loop.round().duration, every * 50ns);
    EXPECT_TRUE(library.loop.round().reads_clock);
  }
}

TEST(IdleLoop, NoSkipIsMoreThanASmallPartOfTheWait) {
  Library library{8};
  while (library.now < 1s) {
    const std::int64_t rounds = library.pass_until_skip();
    ASSERT_GT(rounds, 0);
    const Picoseconds skipped = rounds * library.loop.round().duration;
    ASSERT_LE(skipped * IdleLoop::wait_per_skip, library.now);
    library.loop.resume(library.now += skipped);
  }
  EXPECT_LT(library.passes, 50'000U);
}

TEST(IdleLoop, ADelayIsNotStretchedByThoseBeforeIt) {
  Library delay{1};
  while (delay.now < 1s) {
    const std::int64_t rounds = delay.pass_until_skip();
    delay.loop.resume(delay.now += rounds * delay.loop.round().duration);
  }
  const std::uintptr_t another_place = 2;
  EXPECT_EQ(delay.loop.step(another_place, true, delay.now += 50ns), 0);
  const std::int64_t rounds = delay.pass_until_skip();
  EXPECT_LT(rounds * delay.loop.round().duration, 10us);
}

TEST(IdleLoop, ANewWaitIsRunInFullAgain) {
  Library library{8};
  ASSERT_GT(library.pass_until_skip(), 0);
  library.loop.restart(library.now);
  for (std::size_t step = 0; step < IdleLoop::literal_steps; ++step) ASSERT_EQ(library.pass(), 0);
}

TEST(IdleLoop, ALoopThatDoesNotRepeatIsNeverSkipped) {
  std::mt19937 dice{1};
  IdleLoop loop;
  Picoseconds now{0};
  for (int step = 0; step < 50'000; ++step) {
    ASSERT_EQ(loop.step(1, false, now += 50ns + dice() % 2 * 1ns), 0);
  }
}

}  // namespace
}  // namespace pollab::device::rank
