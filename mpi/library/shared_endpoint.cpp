#include "pollab/mpi/library/shared_endpoint.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::mpi {

struct SharedEndpoint::Waiter {
  /// A copy, since the caller's list may be one that all threads use.
  explicit Waiter(std::span<const Request> list) : requests(list.begin(), list.end()) {
    std::erase(requests, nullptr);
  }

  std::vector<Request> requests;
  bool needs_all = false;
  bool hears_alerts = false;
  std::optional<Envelope> probe;
  Message* claim = nullptr;

  bool is_over = false;
  std::optional<Status> found;
  launch::EventWord wake_up;
};

void SharedEndpoint::enter() {
  if (depth++ == 0) take_turn();
}

void SharedEndpoint::leave() {
  if (--depth == 0) give_up_turn();
}

void SharedEndpoint::take_turn() {
  meet_other_threads();
  turn_.lock([] {});
}

void SharedEndpoint::give_up_turn() {
  // What this thread has done raises no event, but may have ended a wait or added a ring to poll.
  if (std::exchange(poller_naps_, false)) engine_.end_nap();
  meet_other_threads();
  turn_.unlock();
}

/// On the simulated device, threads have clocks of their own and must take turns in order of time.
void SharedEndpoint::meet_other_threads() const {
  if (simulated_ != nullptr) simulated_->meet_threads();
}

void SharedEndpoint::wait_all(std::span<const Request> requests) {
  const auto is_open = [&](Request one) { return one != nullptr && !engine_.status(one); };
  if (std::ranges::none_of(requests, is_open)) return;
  Waiter waiter{requests};
  waiter.needs_all = true;
  await(waiter);
}

std::size_t SharedEndpoint::wait_any(std::span<const Request> requests) {
  const std::vector<Request> listed{requests.begin(), requests.end()};
  if (Waiter waiter{listed}; !waiter.requests.empty()) await(waiter);
  const auto is_complete = [&](Request one) { return one != nullptr && engine_.status(one); };
  return static_cast<std::size_t>(std::ranges::find_if(listed, is_complete) - listed.begin());
}

Status SharedEndpoint::probe(Envelope from, Message* claim) {
  Waiter waiter{{}};
  waiter.probe = from;
  waiter.claim = claim;
  await(waiter);
  return waiter.found.value_or(Status{});
}

void SharedEndpoint::wait_for_alert(std::span<const Request> requests) {
  Waiter waiter{requests};
  waiter.hears_alerts = true;
  await(waiter);
}

void SharedEndpoint::alert() {
  for (Waiter* waiter : waiters_) waiter->is_over |= waiter->hears_alerts;
  end_finished_waits();
}

void SharedEndpoint::finalize() {
  if (has_waiters()) throw RunError{"another thread still waits in an MPI call"};
  engine_.finalize();
}

void SharedEndpoint::await(Waiter& waiter) {
  if (check(waiter)) return;
  ++waiting_threads_;
  waiters_.push_back(&waiter);
  list_awaited();
  while (!waiter.is_over && has_poller_) {
    const std::uint32_t ticket = waiter.wake_up.arm();
    give_up_turn();
    waiter.wake_up.wait(ticket, never);
    take_turn();
  }
  if (!waiter.is_over) poll_for_all(waiter);
  --waiting_threads_;
  if (!has_poller_ && !waiters_.empty()) waiters_.front()->wake_up.raise();
}

void SharedEndpoint::poll_for_all(const Waiter& own) {
  const EngineConfig& settings = config();
  const auto end_of_spin = [&] {
    if (settings.wait == WaitMode::spin) return never;
    return settings.wait == WaitMode::spin_then_block ? now() + settings.spin_time : Picoseconds{0};
  };

  has_poller_ = true;
  for (Picoseconds spin_until = end_of_spin(); !own.is_over; end_finished_waits()) {
    if (spin_until == never || now() < spin_until) {
      engine_.progress(awaited_);
    } else {
      if (const std::optional<Nap> nap = engine_.prepare_nap(awaited_, probed_)) pause(own, *nap);
      spin_until = end_of_spin();
    }
    meet_other_threads();
    if (turn_.wanted() && !own.is_over) {
      give_up_turn();
      take_turn();
    }
  }
  has_poller_ = false;
}

void SharedEndpoint::pause(const Waiter& own, Nap nap) {
  // A progress thread may have ended a wait since the last look, and before the fabric was armed.
  end_finished_waits();
  if (own.is_over) return;
  const WaitMode mode = config().wait;
  poller_naps_ = mode == WaitMode::block || mode == WaitMode::spin_then_block;
  meet_other_threads();
  turn_.unlock();
  if (mode == WaitMode::yield) {
    sched_yield();
  } else if (mode == WaitMode::sleep) {
    engine_.sleep(config().sleep_interval);
  } else {
    engine_.nap(nap);
  }
  take_turn();
  poller_naps_ = false;
}

bool SharedEndpoint::check(Waiter& waiter) {
  const auto is_complete = [&](Request one) { return engine_.status(one).has_value(); };
  if (waiter.probe) {
    waiter.found = engine_.iprobe(*waiter.probe, waiter.claim);
    own_missed_probes_ += waiter.found ? 0 : 1;
    return waiter.found.has_value();
  }
  if (!waiter.needs_all) return std::ranges::any_of(waiter.requests, is_complete);
  while (!waiter.requests.empty() && is_complete(waiter.requests.back()))
    waiter.requests.pop_back();
  return waiter.requests.empty();
}

void SharedEndpoint::end_finished_waits() {
  const auto end_if_finished = [&](Waiter* waiter) {
    waiter->is_over = waiter->is_over || check(*waiter);
    if (waiter->is_over) waiter->wake_up.raise();
    return waiter->is_over;
  };
  if (std::erase_if(waiters_, end_if_finished) > 0) list_awaited();
}

void SharedEndpoint::list_awaited() {
  awaited_.clear();
  probed_.clear();
  for (const Waiter* waiter : waiters_) {
    awaited_.insert(awaited_.end(), waiter->requests.begin(), waiter->requests.end());
    if (waiter->probe) probed_.push_back(waiter->probe->peer);
  }
}

Counters SharedEndpoint::without_own_probes(Counters counters) const {
  counters.missed_probes -= own_missed_probes_;
  return counters;
}

}  // namespace pollab::mpi
