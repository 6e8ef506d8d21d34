#include "pollab/backends/scripted/host.hpp"

#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::scripted {

Host::Host(const FabricSetup& setup)
    : rank_(setup.rank),
      size_(setup.spec.ranks),
      conditions_(setup.conditions),
      network_(setup.network),
      scheduler_(setup.scheduler),
      dice_(conditions_.timing_seed.value_or(0), static_cast<std::uint64_t>(rank_)) {}

void Host::require(bool rule_kept, std::string_view complaint) const {
  if (!rule_kept) {
    throw RunError("the engine of rank " + std::to_string(rank_) + " " + std::string(complaint));
  }
}

void Host::enter() {
  scheduler_.preempt();
  const bool holds_lock = lock_tickets_ > lock_served_ && lock_holder_ == scheduler_.current();
  require(progress_thread_ == nullptr || holds_lock, "uses the fabric without the lock");
}

void Host::spend(std::uint64_t& account, const Scheduler::Condition& ready, Picoseconds deadline) {
  const Picoseconds start = now();
  scheduler_.park(ready, deadline);
  if (progress_thread_ == nullptr || scheduler_.current() != progress_thread_) {
    account += static_cast<std::uint64_t>((now() - start).count());
  }
}

void Host::charge(Work work, std::size_t units) {
  charged_[work] += units;
  // A rank that works through messages that have already arrived moves no packet, yet has not hung.
  if (work == Work::request) network_.note_request();
}

void Host::compute(Picoseconds cpu_time) {
  const auto nothing = [] { return false; };
  spend(counters_.computing_ps, nothing, now() + cpu_time);
}

void Host::sleep(Picoseconds duration) {
  const auto nothing = [] { return false; };
  spend(counters_.sleeping_ps, nothing, now() + duration);
}

void Host::await(const Scheduler::Condition& ready, const PollLimit& limit) {
  const bool sleeps = limit.pause == PollLimit::Pause::sleep;
  spend(sleeps ? counters_.sleeping_ps : counters_.polling_ps, ready, limit.deadline);
}

void Host::interrupt() {
  ++events_;
  if (std::exchange(armed_, false)) ++counters_.interrupts;
}

EventTicket Host::arm() {
  if (before_arm) before_arm();
  scheduler_.preempt();
  armed_ = true;
  return events_;
}

void Host::wait_event(EventTicket ticket, Picoseconds deadline) {
  if (before_wait) before_wait();
  scheduler_.preempt();
  if (conditions_.defects.loses_wake_ups) ticket = events_;
  const bool returns_early = conditions_.timing_seed && dice_.percent(5);
  const auto woken = [&] { return returns_early || events_ != ticket; };
  spend(counters_.sleeping_ps, woken, deadline);
}

void Host::start_thread(std::function<void()> body) {
  progress_thread_ = scheduler_.spawn(Scheduler::Role::progress, std::move(body));
}

void Host::join_thread() {
  scheduler_.park_unless_stopped([this] { return Scheduler::finished(progress_thread_); });
  progress_thread_ = nullptr;
}

// It does not unwind a stopped thread, since destructors call it.
void Host::lock() {
  const std::uint64_t ticket = lock_tickets_++;
  if (ticket != lock_served_ || (conditions_.timing_seed && dice_.percent(20))) {
    scheduler_.park_unless_stopped([&] { return ticket == lock_served_; });
  }
  lock_holder_ = scheduler_.current();
}

void Host::read_counters(Counters& counters) const {
  const auto elapsed_ps = static_cast<std::uint64_t>(now().count());
  counters += counters_;
  counters.cpu_busy_ps = elapsed_ps - counters_.sleeping_ps;
  counters.polling_ps = counters.cpu_busy_ps - counters_.computing_ps;
}

}  // namespace pollab::scripted
