// Sleeping until an event, and a rank's second thread with the lock that it needs.
#include "pollab/backends/sim/fabric.hpp"

namespace pollab::sim {

// Each thread waits on its own latest `arm`, so the ticket has nothing to say.
EventTicket SimFabric::arm() {
  Thread& self = thread();
  self.spend(Activity::posting, cluster_.costs.hardware.post_cost);
  watch_of(self) = {.armed_at = self.now(),
                    .event_at = inbox_.completions.first_event_after(self.now())};
  return {};
}

void SimFabric::wait_event(EventTicket /*ticket*/, Picoseconds deadline) {
  const Hardware& hardware = cluster_.costs.hardware;
  Thread& self = thread();
  Watch& watch = watch_of(self);
  if (&self == &application_) {
    stall_ = {};
    if (test_loop_) test_loop_->on_other_work();
  }
  self.spend(Activity::waking, hardware.system_call_cost);
  meet_other_thread(self);
  await_arrivals(self);

  const Picoseconds interrupt_at =
      watch.event_at == never ? never : watch.event_at + hardware.interrupt_latency;
  const Picoseconds wake_at = std::min(interrupt_at, deadline);
  const bool sleeps = !watch.raised && wake_at > self.now();
  if (sleeps) {
    watch.asleep = true;
    self.block_until(wake_at);
  }
  if (watch.event_at <= self.now()) ++counts_.interrupts;
  watch = {};
  if (sleeps) self.spend(Activity::waking, hardware.wakeup_cost);
}

void SimFabric::signal(Picoseconds time) {
  signal(application_, watch_, time);
  if (progress_ != nullptr) signal(progress_->thread, progress_->watch, time);
}

void SimFabric::signal(Thread& thread, Watch& watch, Picoseconds time) const {
  if (time <= watch.armed_at || time >= watch.event_at) return;
  watch.event_at = time;
  if (watch.asleep) thread.wake_by(time + cluster_.costs.hardware.interrupt_latency);
}

void SimFabric::raise_event() {
  Thread& self = thread();
  meet_other_thread(self);
  const auto raise = [&self](Thread& thread, Watch& watch) {
    watch.raised = true;
    if (watch.asleep) thread.wake_by(self.now());
  };
  raise(application_, watch_);
  if (progress_ != nullptr) raise(progress_->thread, progress_->watch);
}

/// Comes before anything that both of a rank's threads touch, so that they do so in order of time.
void SimFabric::meet_other_thread(Thread& self) {
  if (progress_ == nullptr) return;
  self.catch_up();
  if (&self != &application_) progress_->published_cpu_time = self.cpu_time();
}

void SimFabric::start_thread(std::function<void()> body) {
  meet_other_thread(application_);
  progress_->body = std::move(body);
  progress_->running = true;
  progress_->thread.wake_by(application_.now());
}

void SimFabric::run_second_thread() {
  Thread& self = progress_->thread;
  progress_->body();
  meet_other_thread(self);
  self.leave_core();
  progress_->running = false;
  if (progress_->awaited) application_.wake_by(self.now());
}

void SimFabric::join_thread() {
  meet_other_thread(application_);
  if (!progress_->running) return;
  progress_->awaited = true;
  application_.block_until(never);
}

void SimFabric::lock() {
  Thread& self = thread();
  self.spend(Activity::matching, cluster_.costs.hardware.lock_cost);
  meet_other_thread(self);
  if (!std::exchange(progress_->locked, true)) return;

  progress_->lock_waiter = &self;
  if (skipped_poll_ && polls_until_lock_wanted_) skipped_poll_->on_deadline(self.now());
  self.block_until(never);
}

void SimFabric::unlock() {
  Thread& self = thread();
  meet_other_thread(self);
  if (Thread* waiter = std::exchange(progress_->lock_waiter, nullptr)) {
    waiter->wake_by(self.now());
  } else {
    progress_->locked = false;
  }
}

}  // namespace pollab::sim
