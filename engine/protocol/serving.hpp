// The target of a one-sided request. It serves each as it reads it, so they keep their order and
// are atomic with each other.
#pragma once

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
void Engine<F>::serve(Peer& origin, const Packet& request) {
  const PacketHeader& header = request.header;
  OpenWindow& window = window_named(header.context, origin.rank);
  fabric_.charge(Work::match, 1);
  switch (header.kind) {
    case PacketKind::window_put:
      return copy(memory_for(origin, header, request.payload.size()).data(), request.payload);
    case PacketKind::window_get:
      return send_answer(origin, header, memory_for(origin, header, payload_word(request, 0)));
    case PacketKind::window_update:
      return serve_update(origin, request);
    case PacketKind::window_question:
      return serve_question(origin, request, window);
    case PacketKind::window_lock:
      window.lock.enqueue({.origin = origin.rank,
                           .mode = static_cast<LockMode>(request.payload[0]),
                           .token = header.token,
                           .is_nested = request.payload[1] != std::byte{0}});
      return grant_locks(window, header.context);
    case PacketKind::window_unlock:
      if (!window.lock.release(origin.rank))
        reject_access("unlocks it without holding it", {rank_, header.context}, origin.rank);
      settle(origin.rank, Reason::lock_holder);
      // The next holder first: more waits on it than on this answer.
      grant_locks(window, header.context);
      return send_answer(origin, header, {});
    default:  // A flush only asks how far this rank has read.
      return send_answer(origin, header, {});
  }
}

template <Fabric F>
Bytes Engine<F>::memory_for(const Peer& origin, const PacketHeader& request, std::uint64_t bytes) {
  const std::optional<Bytes> memory =
      window_named(request.context, origin.rank).memory.find(address_in(request), bytes);
  if (!memory) {
    reject_access("accesses " + std::to_string(bytes) + " bytes that are not all exposed",
                  {rank_, request.context}, origin.rank);
  }
  return *memory;
}

template <Fabric F>
void Engine<F>::serve_update(Peer& origin, const Packet& request) {
  const AtomicUpdate change{static_cast<AtomicUpdate::Kind>(payload_word(request, 0)),
                            payload_word(request, 1), payload_word(request, 2)};
  const Bytes word = memory_for(origin, request.header, sizeof(std::uint64_t));
  fabric_.charge(Work::reduce, word.size());
  std::vector<std::byte> before{word.begin(), word.end()};
  const std::uint64_t after = change.applied_to(payload_word({.payload = before}, 0));
  std::memcpy(word.data(), &after, sizeof after);
  send_answer(origin, request.header, {}, std::move(before));
}

template <Fabric F>
void Engine<F>::serve_question(Peer& origin, const Packet& piece, OpenWindow& window) {
  if (window.options.server == nullptr)
    reject_access("asks a question, but it has no server", {rank_, piece.header.context},
                  origin.rank);
  const bool is_continued = (piece.header.flags & packet_flag::continued) != 0;
  ConstBytes question = piece.payload;
  if (is_continued || window.partial_questions.contains(origin.rank)) {
    std::vector<std::byte>& so_far = window.partial_questions[origin.rank];
    fabric_.charge(Work::copy, piece.payload.size());
    so_far.insert(so_far.end(), piece.payload.begin(), piece.payload.end());
    if (is_continued) return;
    question = so_far;
  }
  std::vector<std::byte> reply = window.options.server->serve(*this, origin.rank, question);
  window.partial_questions.erase(origin.rank);
  send_answer(origin, piece.header, {}, std::move(reply));
}

template <Fabric F>
void Engine<F>::grant_locks(OpenWindow& window, WindowId id) {
  while (const std::optional<WindowLock::Claim> claim = window.lock.grant_next()) {
    // Before the grant leaves, since the holder may then write to its ring.
    expect(claim->origin, Reason::lock_holder);
    send_answer(peers_[claim->origin],
                {.flags = packet_flag::wants_answer, .context = id, .token = claim->token}, {});
  }
}

/// With memory of the window, which its origin leaves alone until it has the answer, or else with
/// bytes that are `owned`.
template <Fabric F>
void Engine<F>::send_answer(Peer& origin, const PacketHeader& request, ConstBytes memory,
                            std::vector<std::byte> owned) {
  if ((request.flags & packet_flag::wants_answer) == 0) return;
  RequestState& reply = new_access(PacketKind::window_answer, {}, {origin.rank, request.context});
  reply.access->bytes = std::move(owned);
  detach(&reply);
  send_access(reply, memory.empty() ? ConstBytes{reply.access->bytes} : memory, request.token, 0);
}

}  // namespace pollab
