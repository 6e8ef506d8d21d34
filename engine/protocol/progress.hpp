// One step of progress: let the fabric run the strategy's schedule, and handle what it finds.
#pragma once

#include <algorithm>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
void Engine<F>::progress(std::span<const Request> tested) {
  if (!tested.empty()) probing_for_.reset();
  mark_awaited(tested, true);
  poll({.passes = 1});
  mark_awaited(tested, false);
  note_return();
}

template <Fabric F>
bool Engine<F>::poll(const PollLimit& limit) {
  // A note from a hook that has just run may be what ends this poll.
  run_deferred();
  Schedule& schedule = strategy_->schedule();
  // Member by member: one wide load would have to wait for the caller's narrow stores.
  const PollLimit sooner{limit.passes, std::min(limit.deadline, schedule.deadline),
                         limit.until_lock_wanted, limit.pause, limit.sleep_interval};
  [[maybe_unused]] const Picoseconds began = checks_invariants<F> ? fabric_.now() : never;
  const PollResult hit = fabric_.poll(schedule, sooner);
  POLLAB_INVARIANT(fabric_.now() >= began);
  if (hit.found) take_hit(hit);

  // After hits too, or steady traffic would keep a deadline from ever firing.
  const bool deadline_passed = schedule.deadline != never && fabric_.now() >= schedule.deadline;
  if (deadline_passed) [[unlikely]] {
    schedule.deadline = never;
    strategy_->on_deadline();
  }
  run_deferred();
  return hit.found || deadline_passed;
}

template <Fabric F>
void Engine<F>::take_hit(const PollResult& hit) {
  if (hit.source == Source::completions) return take_completions();
  Peer& peer = peers_[hit.peer];
  if (hit.source == Source::rings) {
    take_ring_packet(peer);
    const std::uint32_t batch = std::max(config_.ring_batch, strategy_->schedule().ring_batch);
    if (batch > 1) read_ring(peer, batch - 1);
  } else {
    // Cleared first: clearing afterwards would lose a packet that lands between the two.
    fabric_.clear_doorbell(hit.peer);
    drain_ring(hit.peer);
  }
  // What a parked ring packet follows is in the completion queue. Fetch it now, since a busy ring
  // may keep a pass that starts from the front from ever getting there.
  while (peer.parked_packets > 0 && fabric_.poll_completions()) take_completions();
}

template <Fabric F>
void Engine<F>::take_ring_packet(Peer& peer) {
  accept(peer, fabric_.ring_front(peer.rank), Channel::ring);
  fabric_.ring_pop(peer.rank);
  free_slot(peer);
}

template <Fabric F>
void Engine<F>::read_ring(Peer& peer, std::uint32_t most_packets) {
  for (; most_packets > 0 && fabric_.probe_ring(peer.rank); --most_packets) take_ring_packet(peer);
}

/// Reads all that the ring held at the call. The bound keeps a flood from holding this rank here.
template <Fabric F>
void Engine<F>::drain_ring(Rank peer) {
  if (rings_.contains(peer)) read_ring(peers_[peer], config_.ring_slots);
}

template <Fabric F>
void Engine<F>::take_completions() {
  while (const Completion* completion = fabric_.completion_front()) {
    if (completion->kind != Completion::Kind::packet) [[unlikely]] {
      take_notice(*completion);
    } else if (completion->packet.header.kind == PacketKind::ring_offer) [[unlikely]] {
      take_ring_offer(peers_[completion->peer], completion->packet);
    } else {
      take_sent_packet(peers_[completion->peer], completion->packet);
    }
  }
}

// These three hand the completion back before they read any ring, because the fabric lends one
// packet at a time.
template <Fabric F>
void Engine<F>::take_sent_packet(Peer& peer, const Packet& packet) {
  const bool peer_is_stalled = packet.header.kind == PacketKind::stall_notice;
  accept(peer, packet, Channel::send_recv);
  fabric_.completion_pop();
  if (peer_is_stalled) [[unlikely]] {
    drain_ring(peer.rank);
    return_credits(peer);
  } else if (peer.parked_packets > 0) [[unlikely]] {
    close_sequence_gap(peer);
  }
}

template <Fabric F>
void Engine<F>::take_ring_offer(Peer& peer, const Packet& packet) {
  const RemoteAddress ring = Region::in(packet).remote;
  accept(peer, packet, Channel::send_recv);
  fabric_.completion_pop();
  accept_ring(peer, ring);
}

template <Fabric F>
void Engine<F>::take_notice(Completion notice) {
  fabric_.completion_pop();
  if (notice.kind == Completion::Kind::ring_written) return drain_ring(notice.peer);
  if (notice.kind == Completion::Kind::room) return retry_refused_posts();
  on_transfer_done(requests_[notice.token]);
}

/// The missing packets were written to the ring, which nothing else may ever poll.
template <Fabric F>
void Engine<F>::close_sequence_gap(Peer& peer) {
  drain_ring(peer.rank);
}

}  // namespace pollab
