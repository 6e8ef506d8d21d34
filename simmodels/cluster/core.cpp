#include "pollab/simmodels/cluster/core.hpp"

#include <algorithm>

#include "pollab/simmodels/cluster/thread.hpp"

namespace pollab::sim {

void Core::request(Thread& thread, bool was_asleep, Picoseconds now) {
  if (holder_.thread == nullptr) return begin_turn({&thread, was_asleep}, now);

  const bool preempts = was_asleep && !holder_.was_asleep;
  waiting_.insert(preempts ? waiting_.begin() : waiting_.end(), {&thread, was_asleep});
  // Every turn gets some work done, or a thread that naps briefly could starve the others.
  const Picoseconds least_turn =
      preempts ? std::max(hardware_.context_switch_cost, Picoseconds{1}) : hardware_.time_slice;
  turn_end_ = std::min(turn_end_, std::max(now, turn_start_ + least_turn));
  holder_.thread->wake_by(turn_end_);
}

void Core::release(Picoseconds now) {
  holder_ = {};
  if (waiting_.empty()) return;
  const Claim next = waiting_.front();
  waiting_.erase(waiting_.begin());
  begin_turn(next, now);
  next.thread->wake_by(turn_start_);
}

void Core::begin_turn(Claim claim, Picoseconds now) {
  const bool switches = last_holder_ != nullptr && last_holder_ != claim.thread;
  turn_start_ = switches ? now + hardware_.context_switch_cost : now;
  turn_end_ = waiting_.empty() ? never : turn_start_ + hardware_.time_slice;
  holder_ = claim;
  last_holder_ = claim.thread;
}

}  // namespace pollab::sim
