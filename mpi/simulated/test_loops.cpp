#include "pollab/mpi/simulated/test_loops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "pollab/mpi/simulated/test_loop.hpp"

namespace pollab::mpi {
namespace {

/// The calls that confirm a hang, as a multiple of platform.literal_tests.
constexpr std::uint64_t confirming_budget = 2;
/// Each look goes through all ranks. A hang is seen late by at most its loops' age, divided by
/// this.
constexpr std::int64_t lookout_resolution = 100;

}  // namespace

void TestLoops::look_out_for_hang(Picoseconds began_at, Picoseconds now) {
  if (looking_since_ != never) return;
  looking_since_ = began_at;
  look_again(now, now);
}

void TestLoops::look_again(Picoseconds now, Picoseconds earliest) {
  const Picoseconds step = (now - looking_since_) / lookout_resolution + Picoseconds{1};
  constexpr auto after_all_others = std::numeric_limits<std::uint64_t>::max();
  cluster_.kernel.schedule({std::max(now + step, earliest), after_all_others, this});
}

void TestLoops::on_event(Picoseconds now) {
  if (cluster_.looks_hung()) {
    for (TestLoop* loop : loops_) {
      if (loop->may_be_counting()) loop->confirm_hang(now);
    }
  } else if (std::ranges::any_of(loops_, &TestLoop::may_be_counting)) {
    return look_again(now, cluster_.kernel.quiet_until());
  }
  looking_since_ = never;
}

std::int64_t TestLoops::calls_to_confirm_hang() const {
  return static_cast<std::int64_t>(confirming_budget * cluster_.platform.literal_tests /
                                   looping_ranks);
}

void TestLoops::warn_of_stretching(Rank rank, std::int64_t calls_made) {
  if (std::exchange(has_warned_of_stretching_, true)) return;
  cluster_.warn(fmt::format(
      "warning: loops of tests or probes were stretched, first at rank {} after {} empty calls in "
      "a row: one call stood for many. That keeps the time of a loop that only waits or watches "
      "the clock, but not of one that counts its calls or works between them. To make every call, "
      "set platform.literal_tests=0.",
      rank, calls_made));
}

void TestLoops::warn_of_counted_loop(Rank rank, std::int64_t calls_made) {
  if (std::exchange(has_warned_of_counted_loop_, true)) return;
  cluster_.warn(fmt::format(
      "warning: rank {} made {} empty calls in a row, and the rest were skipped. This may be a "
      "counted loop that gives up later, and no hang. To find out, raise platform.literal_tests, "
      "or set platform.literal_tests=0 to make every call.",
      rank, calls_made));
}

}  // namespace pollab::mpi
