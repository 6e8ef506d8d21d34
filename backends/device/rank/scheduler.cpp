#include "pollab/backends/device/rank/scheduler.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "pollab/backends/device/rank/signals.hpp"
#include "pollab/backends/device/rank/turns.hpp"

namespace pollab::device::rank {
namespace {

constexpr Picoseconds at_once{-1};

constinit std::array<Thread*, Channel::most_threads> live_threads{};
constinit std::size_t live_count = 0;
constinit Picoseconds pause_time = at_once;
/// The date of the landing or the socket's change that is being acted on, or else `never`.
constinit Picoseconds event_time = never;
constinit std::uint64_t changes = 0;
constinit std::uint64_t switches = 0;
constinit Picoseconds may_lag_from{0};

Picoseconds present() {
  return event_time != never ? event_time : this_thread->clock;
}

void wake_by(Thread& thread, Picoseconds time) {
  thread.due = std::min(thread.due, std::max(time, thread.clock));
  pause_time = at_once;
}

void wake_spinners(Picoseconds time) {
  for (Thread* thread : threads()) {
    if (thread->wait.spins) wake_by(*thread, time);
  }
}

void apply_landings(Picoseconds time) {
  event_time = time;
  landings::apply_until(time);
  event_time = never;
  ++changes;
  wake_spinners(time);
}

void end_turn(Picoseconds due, Request request) {
  hand_to_simulator(*this_thread, due, request);
  landings::take();
  limit_turn();
  if (!std::exchange(channel().sockets_changed, false)) return;
  event_time = channel().turn_start;
  note_descriptor_ready();
  for (Thread* thread : threads()) {
    if (thread->wait.round > Picoseconds{0}) wake(*thread);
  }
  event_time = never;
  ++changes;
}

struct Choice {
  Thread* thread = nullptr;
  Picoseconds due = never;
};

/// `preferred` wins a tie.
Choice earliest_thread(Picoseconds next_landing, const Thread* preferred) {
  Picoseconds next_event = next_landing;
  for (const Thread* thread : threads()) next_event = std::min(next_event, thread->due);

  Choice choice;
  for (Thread* thread : threads()) {
    Picoseconds due = thread->due;
    if (const Picoseconds round = thread->wait.round; round > Picoseconds{0}) {
      // It stops short, so that it meets the event in the middle of a pass, as it really would.
      const Picoseconds gap = std::max(next_event - thread->clock - Picoseconds{1}, Picoseconds{0});
      due = thread->clock + gap / round * round;
    }
    if (due < choice.due || (due == choice.due && due != never && thread == preferred)) {
      choice = {thread, due};
    }
  }
  return choice;
}

/// The rank knows all that happens to it before this time.
Picoseconds horizon_for(const Thread* thread) {
  const Channel& shared = channel();
  if (thread == nullptr || !thread->waits_for_job) return shared.horizon;
  return std::max(shared.turn_start + Picoseconds{1}, shared.horizon - shared.setup.lookahead);
}

/// An idle thread will most likely do nothing before the next landing, so it can run the passes up
/// to that later, in one turn. That spares most turns. `leave_lag` deals with a wrong guess.
Picoseconds next_turn_for(const Choice& next, Picoseconds next_landing) {
  constexpr std::size_t least_idle_steps = 16;
  constexpr int most_lookaheads = 8;
  if (next.thread == nullptr) return never;
  const Thread& idle = *next.thread;
  const bool is_polling = idle.due == idle.clock || idle.wait.round > Picoseconds{0};
  const bool may_lag = idle.clock >= may_lag_from && !idle.waits_for_job && is_polling &&
                       idle.changes_seen == changes &&
                       idle.idle_loop.step_count() >= least_idle_steps;
  if (!may_lag) return next.due;
  Picoseconds turn = std::min(next_landing, next.due + most_lookaheads * channel().setup.lookahead);
  for (const Thread* other : threads()) {
    if (other != &idle) turn = std::min(turn, other->due);
  }
  return turn;
}

/// A thread that is behind the start of its turn is about to affect others, and so is late.
void leave_lag(Thread& self) {
  const Picoseconds lag = channel().turn_start - self.clock;
  if (lag <= Picoseconds{0}) return;
  // So wrong guesses never add up to more than a thousandth of the time.
  may_lag_from = self.clock + 1000 * lag;
  spend(sim::Activity::polling, lag);
}

/// Applies landings and ends turns, until some thread can go on.
Thread& next_to_run() {
  while (true) {
    const Picoseconds landing = landings::next_due();
    const Choice next = earliest_thread(landing, this_thread);
    if (landing <= next.due) {
      if (landing < channel().horizon) {
        apply_landings(landing);
      } else {
        end_turn(landing, Request::none);
      }
    } else if (next.due < horizon_for(next.thread)) {
      next.thread->clock = next.thread->due = next.due;
      return *next.thread;
    } else {
      end_turn(next_turn_for(next, landing), Request::none);
    }
  }
}

void plan_pause(const Thread& self) {
  pause_time = std::min({channel().horizon, landings::next_due(), next_alarm(self)});
  for (const Thread* other : threads()) {
    if (other == &self || other->due == never) continue;
    pause_time = std::min(pause_time, other->due + channel().setup.lookahead);
  }
  if (pause_time <= self.clock) pause_time = self.clock + Picoseconds{1};
}

void switch_to(Thread& next) {
  ++switches;
  if (!next.wait.spins) wake_spinners(next.clock + channel().setup.lookahead);
  hand_to_thread(next);
}

/// Returns when the running thread, whose `due` is set, is the one to go on.
void take_turns() {
  Thread& self = *this_thread;
  Thread& next = next_to_run();
  if (&next != &self) {
    switch_to(next);
    await_turn(self);
  }
  self.wait = {};
  plan_pause(self);
}

}  // namespace

std::span<Thread* const> threads() {
  return {live_threads.data(), live_count};
}

Thread& add_thread(Picoseconds start) {
  if (live_count == live_threads.size()) fail("has more than 1024 threads");
  std::uint32_t index = 0;
  while (std::ranges::count(threads(), index, &Thread::index) > 0) ++index;
  pause_time = at_once;
  return *(live_threads[live_count++] = new Thread{.index = index, .clock = start, .due = start});
}

void remove_thread(Thread& thread) {
  const auto live = std::span{live_threads}.first(live_count--);
  std::ignore = std::remove(live.begin(), live.end(), &thread);
}

void await_first_turn(Thread& self) {
  await_turn(self);
  plan_pause(self);
}

void leave_for_good(Thread& self) {
  // The kernel wakes a joiner only once the thread is gone, which its successor waits for.
  for (Thread* other : threads()) {
    const Wait& wait = other->wait;
    if (wait.futex != nullptr && std::cmp_equal(wait.futex_value, self.kernel_id)) wake(*other);
  }
  remove_thread(self);
  Thread& next = next_to_run();
  note_departure(self);
  switch_to(next);
}

Picoseconds next_pause() {
  return pause_time;
}

void heed_new_landings() {
  pause_time = std::min(pause_time, landings::next_due());
}

void catch_up() {
  Thread& self = *this_thread;
  if (self.clock < pause_time) return;
  self.due = self.clock;
  take_turns();
}

void block(const Wait& wait, Picoseconds deadline) {
  Thread& self = *this_thread;
  if (has_signal(self)) return;
  self.wait = wait;
  self.due = std::max(self.clock, std::min(deadline, next_alarm(self)));
  take_turns();
}

void wake(Thread& thread) {
  wake_by(thread, present());
  thread.wait.futex = nullptr;
}

void wait_for_job() {
  Thread& self = *this_thread;
  leave_lag(self);
  self.due = self.clock;
  self.waits_for_job = true;
  take_turns();
  self.waits_for_job = false;
}

void tell_simulator(Request request) {
  end_turn(now(), request);
}

void limit_turn() {
  constexpr Picoseconds longest_turn = std::chrono::milliseconds{10};
  Channel& shared = channel();
  shared.horizon = std::min(shared.horizon, shared.turn_start + longest_turn);
  pause_time = at_once;
}

void end_turn_soon() {
  Channel& shared = channel();
  shared.horizon =
      std::min(shared.horizon, std::max(present(), shared.turn_start + Picoseconds{1}));
  pause_time = at_once;
}

void note_posted() {
  if (event_time == never) leave_lag(*this_thread);
  Channel& shared = channel();
  shared.horizon = std::min(shared.horizon, present() + shared.setup.lookahead);
  pause_time = std::min(pause_time, shared.horizon);
}

Picoseconds now() {
  return std::max(this_thread->clock, channel().turn_start);
}

void note_descriptor_ready() {
  for (Thread* thread : threads()) {
    const std::span<pollfd> descriptors = thread->wait.descriptors;
    if (descriptors.empty()) continue;
    if (to_kernel(SYS_poll, descriptors.data(), descriptors.size(), 0) > 0) wake(*thread);
  }
}

std::uint64_t change_count() {
  return changes;
}

void note_change() {
  ++changes;
}

std::uint64_t switch_count() {
  return switches;
}

}  // namespace pollab::device::rank
