// How a rank spends the time until a request is complete.
#pragma once

#include <algorithm>

#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
template <class Done>
void Engine<F>::wait_until(Done done) {
  while (!done()) wait_for_something();
}

template <Fabric F>
void Engine<F>::wait_for_something() {
  static constexpr PollLimit until_a_hit;
  if (config_.wait != WaitMode::spin) return wait_patiently();
  poll(until_a_hit);
}

template <Fabric F>
void Engine<F>::wait_patiently() {
  if (config_.wait == WaitMode::yield) {
    poll({.pause = PollLimit::Pause::yield});
  } else if (config_.wait == WaitMode::sleep) {
    poll({.pause = PollLimit::Pause::sleep, .sleep_interval = config_.sleep_interval});
  } else if (config_.wait == WaitMode::block ||
             !poll({.deadline = fabric_.now() + config_.spin_time})) {
    if (const std::optional<EventTicket> ticket = prepare_to_sleep())
      fabric_.wait_event(*ticket, wake_deadline());
  }
}

template <Fabric F>
std::optional<EventTicket> Engine<F>::prepare_to_sleep() {
  // Arming is dear, so look first.
  if (poll({.passes = 1})) return std::nullopt;
  // Whatever arrived before arming raised no event, so look again, and everywhere.
  const EventTicket ticket = fabric_.arm();
  if (poll({.passes = strategy_->schedule().passes_to_cover()})) return std::nullopt;
  return ticket;
}

template <Fabric F>
std::optional<Nap> Engine<F>::prepare_nap(std::span<const Request> awaited,
                                          std::span<const Rank> probed) {
  mark_awaited(awaited, true);
  for (const Rank source : probed) expect(source, Reason::probe);
  const std::optional<EventTicket> ticket = prepare_to_sleep();
  for (const Rank source : probed) settle(source, Reason::probe);
  mark_awaited(awaited, false);
  if (!ticket) return std::nullopt;
  return Nap{*ticket, wake_deadline()};
}

/// The caller's stay in a wait, which an exception may end too.
template <Fabric F>
class Engine<F>::Blocked {
 public:
  Blocked(Engine& engine, std::span<const Request> requests) : engine_(engine) {
    engine.probing_for_.reset();
    engine.blocked_on_ = requests;
    engine.allow_late_copies(true);
  }
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked() {
    engine_.allow_late_copies(false);
    engine_.blocked_on_ = {};
    engine_.note_return();
  }

 private:
  Engine& engine_;
};

template <Fabric F>
void Engine<F>::wait_all(std::span<const Request> requests) {
  const Blocked blocked{*this, requests};
  mark_awaited(requests, true);
  for (const RequestState* request : requests) {
    if (request != nullptr && !request->is_complete()) [[unlikely]]
      wait_until([request] { return request->is_complete(); });
  }
  mark_awaited(requests, false);
}

template <Fabric F>
Status Engine<F>::conclude(Request request) {
  wait_all({&request, 1});
  return release(request);
}

template <Fabric F>
std::size_t Engine<F>::wait_any(std::span<const Request> requests) {
  if (std::all_of(requests.begin(), requests.end(),
                  [](Request request) { return request == nullptr; }))
    return requests.size();
  const auto first_complete = [&] {
    return std::find_if(requests.begin(), requests.end(), [](Request request) {
      return request != nullptr && request->is_complete();
    });
  };

  const Blocked blocked{*this, requests};
  mark_awaited(requests, true);
  auto found = first_complete();
  for (; found == requests.end(); found = first_complete()) {
    wait_until([this, seen = completed_requests_] { return completed_requests_ != seen; });
  }
  mark_awaited(requests, false);
  return static_cast<std::size_t>(found - requests.begin());
}

}  // namespace pollab
