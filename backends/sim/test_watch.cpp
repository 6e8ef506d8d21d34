#include "pollab/backends/sim/test_watch.hpp"

#include <utility>

namespace pollab::sim {

void TestWatch::on_empty_test(const Schedule& schedule, Picoseconds deadline) {
  // One long computation between two tests is not a loop, so a timeout takes at least this many.
  constexpr std::int64_t least_stalled_tests = 100;
  Cluster& cluster = host_.cluster;
  const Picoseconds timeout = cluster.spec.engine.stall_timeout;
  const Picoseconds time = host_.application.now();
  if (stall_.last_test == never || stall_.deliveries != cluster.deliveries) {
    stall_ = {.deliveries = cluster.deliveries};
  } else {
    stall_.duration += std::min(time - stall_.last_test, timeout / least_stalled_tests);
  }
  stall_.last_test = time;
  cluster.count_empty_test();
  if (!observer_ && make_observer_) observer_ = make_observer_();
  if (observer_ && time >= all_visible_at_) consult_observer(schedule, deadline);
  if (stall_.duration >= timeout) cluster.end_as_timeout(host_.rank());
}

void TestWatch::consult_observer(const Schedule& schedule, Picoseconds deadline) {
  const Cluster& cluster = host_.cluster;
  const Thread& thread = host_.application;
  const Picoseconds passed = observer_->on_empty_test(
      schedule,
      std::min(cluster.spec.engine.stall_timeout - stall_.duration, deadline - thread.now()));
  if (passed > Picoseconds{0} && host_.caches != nullptr) age_caches(schedule);
  stall_.last_test = thread.now();
  if (std::exchange(stall_.deliveries, cluster.deliveries) == cluster.deliveries) {
    stall_.duration += passed;
  } else {
    stall_.duration = std::max(stall_.last_test - cluster.last_arrival_at, Picoseconds{0});
  }
}

// The calls that were left out would have computed too.
void TestWatch::age_caches(const Schedule& schedule) {
  Counters skipped;
  observer_->amend(skipped);
  const Picoseconds computing{skipped.computing_ps};
  host_.caches->compute_between_polls(computing - std::exchange(skipped_computing_, computing),
                                      schedule);
}

}  // namespace pollab::sim
