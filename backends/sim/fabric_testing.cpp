// A program's own loop of tests. It cannot be proved endless, so it gets a time limit instead.
#include "pollab/backends/sim/fabric.hpp"

namespace pollab::sim {
namespace {

/// One long computation between two tests is not a loop, so a timeout takes at least this many.
constexpr std::int64_t least_stalled_tests = 100;

}  // namespace

void SimFabric::allow_stretched_tests(const std::uint64_t& clock_readings) {
  if (cluster_.platform.literal_tests == 0 || cluster_.platform.literal_polling) return;
  clock_readings_ = &clock_readings;
}

void SimFabric::note_arrival(Picoseconds visible_at) {
  all_visible_at_ = std::max(all_visible_at_, visible_at);
  if (test_loop_) test_loop_->on_arrival(visible_at);
}

void SimFabric::begin_test_loop() {
  test_loop_ = std::make_unique<TestLoop>(cluster_, application_, *clock_readings_, [this] {
    // With a progress thread, the endpoint would wait for the lock that this test holds.
    if (progress_ == nullptr) return endpoint_->counters();
    Counters counters;
    read_counters(counters);
    return counters;
  });
}

void SimFabric::note_empty_test(const Schedule& schedule, Picoseconds deadline) {
  const Picoseconds timeout = cluster_.spec.engine.stall_timeout;
  const Picoseconds time = application_.now();
  if (stall_.last_test == never || stall_.deliveries != cluster_.deliveries) {
    stall_ = {.deliveries = cluster_.deliveries};
  } else {
    stall_.duration += std::min(time - stall_.last_test, timeout / least_stalled_tests);
  }
  stall_.last_test = time;
  cluster_.count_empty_test();
  if (clock_readings_ != nullptr && !test_loop_) begin_test_loop();
  if (test_loop_ && time >= all_visible_at_ && test_loop_->count_empty_test())
    stretch_test(schedule, deadline);
  if (stall_.duration >= timeout) cluster_.end_as_timeout(rank_);
}

void SimFabric::stretch_test(const Schedule& schedule, Picoseconds deadline) {
  if (may_yet_find_data(schedule)) return;
  const Picoseconds timeout = cluster_.spec.engine.stall_timeout;
  const Picoseconds stretched =
      test_loop_->stretch(std::min(timeout - stall_.duration, deadline - application_.now()));
  stall_.last_test = application_.now();
  if (std::exchange(stall_.deliveries, cluster_.deliveries) == cluster_.deliveries) {
    stall_.duration += stretched;
  } else {
    stall_.duration = std::max(stall_.last_test - cluster_.last_arrival_at, Picoseconds{0});
  }
}

// Data may lie for ever in a ring that nobody polls. But the loop's other calls may have other
// schedules, and those may probe only one ring in a pass.
bool SimFabric::may_yet_find_data(const Schedule& schedule) const {
  constexpr std::int64_t calls_per_ring = 8;
  const std::int64_t rings = std::int64_t{size()} + cluster_.spec.engine.idle_rings;
  return could_find_anything(schedule) ||
         (!inbox_.rings.rings().empty() && test_loop_->calls_made() < calls_per_ring * rings);
}

}  // namespace pollab::sim
