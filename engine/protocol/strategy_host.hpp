// What the engine tells its polling strategy, and what it does for it.
#pragma once

#include "pollab/engine/engine.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {

template <Fabric F>
std::int64_t Engine<F>::setting(std::string_view name) const {
  for (const StrategyKey& key : config_.strategies->at(config_.polling).keys) {
    if (key.name == name) return key.value_in(config_);
  }
  throw InputError{"strategy \"" + config_.polling + "\" reads the key \"" + std::string{name} +
                   "\"; add that to its StrategyInfo::keys"};
}

template <Fabric F>
void Engine<F>::send_note(Rank peer, std::uint32_t word) {
  defer(notes_, {peer, {.header = {.kind = PacketKind::note, .word = word}}});
}

template <Fabric F>
inline void Engine<F>::expect(Rank peer, Reason reason) {
  if (!rules_.hears.contains(reason)) [[likely]]
    return;
  if (peer != rank_) strategy_->on_expect(peer, reason);
}

template <Fabric F>
inline void Engine<F>::settle(Rank peer, Reason reason) {
  if (rules_.hears.contains(reason) && peer != rank_) strategy_->on_settled(peer, reason);
}

template <Fabric F>
inline void Engine<F>::expect_for(RequestState& request, Rank peer, Reason reason) {
  request.expecting = reason;
  request.expected_peer = peer;
  expect(peer, reason);
}

template <Fabric F>
inline void Engine<F>::settle_for(RequestState& request) {
  if (!request.expecting) return;
  settle(request.expected_peer, *request.expecting);
  request.expecting.reset();
}

template <Fabric F>
inline void Engine<F>::mark_awaited(std::span<const Request> requests, bool awaited) {
  if (rules_.hears.contains(Reason::awaited)) [[unlikely]]
    tell_awaited(requests, awaited);
}

template <Fabric F>
void Engine<F>::tell_awaited(std::span<const Request> requests, bool awaited) {
  for (RequestState* request : requests) {
    // Waiting for an operation is waiting for whatever it waits for.
    for (; request != nullptr && request->awaited != awaited; request = request->child) {
      request->awaited = awaited;
      if (request->kind == RequestState::Kind::operation) continue;
      if (awaited) {
        expect(request->envelope.peer, Reason::awaited);
      } else {
        settle(request->envelope.peer, Reason::awaited);
      }
    }
  }
}

}  // namespace pollab
