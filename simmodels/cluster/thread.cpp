#include "pollab/simmodels/cluster/thread.hpp"

#include <numeric>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

[[noreturn, gnu::noinline]] void reject_late_date() {
  throw RunError("simulated time has passed its limit of 53 days");
}

}  // namespace

Thread::Thread(Kernel& kernel, const Placement& placement)
    : Actor{.rank = placement.track.rank},
      kernel_(kernel),
      is_undisturbed_(placement.shared_core == nullptr && placement.noise.is_silent() &&
                      placement.trace == nullptr),
      order_(2 * static_cast<std::uint32_t>(rank) + (placement.track.is_progress_thread ? 1 : 0)),
      placement_(placement) {}

Picoseconds Thread::cpu_time() const {
  return std::accumulate(spent_.begin(), spent_.end(), Picoseconds{0});
}

void Thread::sleep(Picoseconds duration) {
  spend(Activity::waking, kernel_.hardware().system_call_cost);
  leave_core();
  now_ += duration;
  spend(Activity::waking, kernel_.hardware().wakeup_cost);
}

void Thread::yield() {
  spend(Activity::polling, kernel_.hardware().system_call_cost);
  Core* core = placement_.shared_core;
  if (core != nullptr && core->turn_end() != never) core->release(now_);
}

void Thread::block_until(Picoseconds deadline) {
  leave_core();
  park_until(deadline);
}

void Thread::leave_core() {
  Core* core = placement_.shared_core;
  if (core != nullptr && core->holder() == this) core->release(now_);
  was_asleep_ = true;
}

void Thread::take_shared_core() {
  Core& core = *placement_.shared_core;
  if (core.holder() == this) {
    if (now_ < core.turn_end()) return;
    core.release(now_);
  }
  catch_up();
  core.request(*this, std::exchange(was_asleep_, false), now_);
  awaits_core_ = true;
  park_until(core.holder() == this ? core.turn_start() : never);
  awaits_core_ = false;
}

void Thread::spend_in_turns(Activity activity, Picoseconds cpu_time) {
  account(activity, cpu_time);
  const Noise& noise = placement_.noise;
  do {
    take_core();
    const Picoseconds done_at = noise.core_time(now_) + cpu_time;
    // With a core of its own, nothing can interrupt the work.
    work_until(std::max(now_, noise.wall_time(done_at)), activity, end_of_time);
    cpu_time = done_at - noise.core_time(now_);
  } while (cpu_time > Picoseconds{0});
}

void Thread::work_until(Picoseconds end, Activity activity, Picoseconds lookahead) {
  if (placement_.shared_core != nullptr) {
    end = std::min(end, placement_.shared_core->turn_end());
    lookahead = Picoseconds{0};
  }
  const Picoseconds begin = now_;
  if (!kernel_.may_be_disturbed_by(end, lookahead)) {
    now_ = end;
  } else {
    park_until(end);
  }
  if (placement_.trace != nullptr)
    placement_.trace->add_span(placement_.track, activity, begin, now_);
}

void Thread::park_until(Picoseconds time) {
  parked_ = true;
  wake_at_ = never;
  wake_by(time);
  kernel_.suspend();
}

void Thread::wake_by(Picoseconds time) {
  if (time >= wake_at_) return;
  if (time >= end_of_time) reject_late_date();
  wake_at_ = time;
  kernel_.schedule({time, order_, this});
}

void Thread::prefetch() const {
  // An event that is not near its wake-up has been replaced by an earlier one.
  if (working_set.empty() || !kernel_.is_near(wake_at_)) return;
  // The stack's top 16 lines, in units of LineList::unit_bytes.
  static constexpr std::int32_t frames[] = {0,  8,  16, 24, 32, 40,  48,  56,
                                            64, 72, 80, 88, 96, 104, 112, 120};
  prefetch_bytes(working_set.data(), working_set.size() * sizeof(std::int32_t));
  kernel_.prefetch_in_time(stack.pointer(), frames);
  kernel_.prefetch_in_time(static_cast<const Actor*>(this), working_set);
}

void Thread::on_event(Picoseconds time) {
  if (!parked_ || time != wake_at_) return;  // An earlier wake-up took this one's place.
  assert(time >= now_);
  parked_ = false;
  now_ = time;
  kernel_.resume(*this);
}

}  // namespace pollab::sim
