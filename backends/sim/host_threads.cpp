// Sleeping until an event, and a rank's second thread with the lock that it needs.
#include <utility>

#include "pollab/backends/sim/host.hpp"
#include "pollab/backends/sim/reception.hpp"
#include "pollab/backends/sim/test_watch.hpp"

namespace pollab::sim {

// Each thread waits on its own latest `arm`, so the ticket has nothing to say.
EventTicket SimHost::arm() {
  Thread& self = thread();
  self.spend(Activity::posting, cluster.costs.hardware.post_cost);
  watch_of(self) = {.armed_at = self.now(),
                    .event_at = reception_.inbox.completions.first_event_after(self.now())};
  return {};
}

void SimHost::wait_event(EventTicket /*ticket*/, Picoseconds deadline) {
  const Hardware& hardware = cluster.costs.hardware;
  Thread& self = thread();
  Watch& watch = watch_of(self);
  if (&self == &application) tests_.on_blocking();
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
  if (watch.event_at <= self.now()) ++interrupts_;
  const Picoseconds event_at = std::exchange(watch, {}).event_at;
  if (recorder != nullptr) recorder->on_woken(self, event_at);
  if (sleeps) self.spend(Activity::waking, hardware.wakeup_cost);
  if (recorder != nullptr) recorder->catch_up(self);
}

void SimHost::signal(Picoseconds time) {
  const auto tell = [&](Thread& thread, Watch& watch) {
    if (time <= watch.armed_at || time >= watch.event_at) return;
    watch.event_at = time;
    if (watch.asleep) thread.wake_by(time + cluster.costs.hardware.interrupt_latency);
  };
  tell(application, watch_);
  if (progress_ != nullptr) tell(progress_->thread, progress_->watch);
}

void SimHost::raise_event() {
  Thread& self = thread();
  meet_other_thread(self);
  const auto raise = [&self](Thread& thread, Watch& watch) {
    watch.raised = true;
    if (watch.asleep) thread.wake_by(self.now());
  };
  raise(application, watch_);
  if (progress_ != nullptr) raise(progress_->thread, progress_->watch);
}

void SimHost::meet_other_thread(Thread& self) {
  if (progress_ == nullptr) return;
  self.catch_up();
  if (&self != &application) progress_->published_cpu_time = self.cpu_time();
}

void SimHost::start() {
  cluster.kernel.spawn(application, run_application, this);
  application.wake_by(Picoseconds{0});
  if (progress_ != nullptr) cluster.kernel.spawn(progress_->thread, run_second_thread, this);
}

void SimHost::run_application(void* host) {
  SimHost& self = *static_cast<SimHost*>(host);
  self.cluster.run_rank(self.rank_);
  self.application.leave_core();
  self.cluster.kernel.suspend();
}

void SimHost::start_thread(std::function<void()> body) {
  meet_other_thread(application);
  progress_->body = std::move(body);
  progress_->running = true;
  progress_->thread.wake_by(application.now());
}

void SimHost::run_second_thread(void* host) {
  SimHost& self = *static_cast<SimHost*>(host);
  SecondThread& second = *self.progress_;
  second.body();
  self.meet_other_thread(second.thread);
  second.thread.leave_core();
  second.running = false;
  if (second.awaited) self.application.wake_by(second.thread.now());
  self.cluster.kernel.suspend();
}

void SimHost::join_thread() {
  meet_other_thread(application);
  if (!progress_->running) return;
  progress_->awaited = true;
  application.block_until(never);
}

void SimHost::lock() {
  Thread& self = thread();
  if (recorder != nullptr) recorder->before_lock(self);
  self.spend(Activity::matching, cluster.costs.hardware.lock_cost);
  meet_other_thread(self);
  const bool must_wait = std::exchange(progress_->locked, true);
  if (must_wait) {
    if (recorder != nullptr) recorder->catch_up(self);
    progress_->lock_waiter = &self;
    if (poll_holding_lock != nullptr) poll_holding_lock->on_deadline(self.now());
    self.block_until(never);
  }
  if (recorder != nullptr) recorder->after_lock(self, must_wait);
}

void SimHost::unlock() {
  Thread& self = thread();
  meet_other_thread(self);
  if (recorder != nullptr) recorder->before_unlock(self);
  if (Thread* waiter = std::exchange(progress_->lock_waiter, nullptr)) {
    waiter->wake_by(self.now());
  } else {
    progress_->locked = false;
  }
}

}  // namespace pollab::sim
