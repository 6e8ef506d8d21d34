// Flushes and locks, at the origin. A flush waits for all that is under way, and needs the target
// only if that has served something without an answer.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "pollab/engine/engine.hpp"

namespace pollab {

/// Ends when all of its requests have.
class JoinedRequests final : public Operation {
 public:
  explicit JoinedRequests(std::vector<Request> requests) : requests_(std::move(requests)) {}

  Request advance(Endpoint& endpoint) override {
    for (; !requests_.empty(); requests_.pop_back()) {
      if (!endpoint.status(requests_.back())) return requests_.back();
      endpoint.release(requests_.back());
    }
    return nullptr;
  }

 private:
  std::vector<Request> requests_;
};

template <Fabric F>
Request Engine<F>::flush(WindowAt at) {
  if (at.rank != any_source) return begin_flush(PacketKind::window_flush, at);
  window_named(at.window, rank_);
  std::vector<Rank> targets;
  for (auto entry = dealings_.lower_bound({at.window, 0});
       entry != dealings_.end() && entry->first.first == at.window; ++entry) {
    if (entry->second.under_way > 0 || entry->second.unconfirmed)
      targets.push_back(entry->first.second);
  }
  std::vector<Request> flushes;
  flushes.reserve(targets.size());
  for (const Rank target : targets)
    flushes.push_back(begin_flush(PacketKind::window_flush, {target, at.window}));
  return start(std::make_unique<JoinedRequests>(std::move(flushes)));
}

template <Fabric F>
Request Engine<F>::lock(WindowAt at, LockMode mode) {
  if (lock_state(at) != Dealings::Lock::none) reject_access("locks it twice", at);
  RequestState& request = new_access(PacketKind::window_lock, {}, at);
  const bool is_nested = std::ranges::any_of(
      dealings_, [](const auto& entry) { return entry.second.lock != Dealings::Lock::none; });
  const std::byte claim[] = {static_cast<std::byte>(mode), static_cast<std::byte>(is_nested)};
  dealings_with(at).lock = Dealings::Lock::claimed;
  // It is not counted as under way, or a flush would have to wait for the other holders.
  send_access(request, keep(request, claim), request.token, packet_flag::wants_answer);
  return started(request);
}

/// It is always answered, so that it cannot still be on its way when the window is closed.
template <Fabric F>
Request Engine<F>::unlock(WindowAt at) {
  if (lock_state(at) != Dealings::Lock::held) reject_access("unlocks it without holding it", at);
  dealings_with(at).lock = Dealings::Lock::releasing;
  return begin_flush(PacketKind::window_unlock, at);
}

template <Fabric F>
Request Engine<F>::begin_flush(PacketKind kind, WindowAt at) {
  RequestState& request = new_access(kind, {}, at);
  dealings_with(at).flushes.push_back(&request);
  continue_flushes(at);
  return started(request);
}

/// The dealings are looked up anew each time, since a request to this rank is answered at once.
template <Fabric F>
void Engine<F>::continue_flushes(WindowAt at) {
  while (dealings_with(at).under_way == 0 && !dealings_with(at).flushes.empty()) {
    Dealings& dealings = dealings_with(at);
    RequestState& request = *dealings.flushes.front();
    dealings.flushes.pop_front();
    if (dealings.unconfirmed || request.access->kind == PacketKind::window_unlock) {
      have_served(request, {}, true);
    } else {
      finish(request);
    }
  }
  if (dealings_with(at).is_idle()) dealings_.erase({at.window, at.rank});
}

template <Fabric F>
void Engine<F>::count_under_way(RequestState& request) {
  request.access->is_under_way = true;
  ++dealings_with(request.target()).under_way;
}

template <Fabric F>
Dealings::Lock Engine<F>::lock_state(WindowAt at) const {
  const auto found = dealings_.find({at.window, at.rank});
  return found == dealings_.end() ? Dealings::Lock::none : found->second.lock;
}

}  // namespace pollab
