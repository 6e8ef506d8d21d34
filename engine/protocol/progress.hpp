// One step of progress: let the fabric run the strategy's schedule, and handle what it finds.
#pragma once

#include <algorithm>

#include "pollab/engine/engine.hpp"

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
bool Engine<F>::poll(PollLimit limit) {
  // A note from a hook that has just run may be what ends this poll.
  run_deferred();
  Schedule& schedule = strategy_->schedule();
  limit.deadline = std::min(limit.deadline, schedule.deadline);
  const PollResult hit = fabric_.poll(schedule, limit);
  if (hit.found) take_hit(hit);

  // After hits too, or steady traffic would keep a deadline from ever firing.
  const bool deadline_passed = schedule.deadline != never && fabric_.now() >= schedule.deadline;
  if (deadline_passed) {
    schedule.deadline = never;
    strategy_->on_deadline();
  }
  run_deferred();
  return hit.found || deadline_passed;
}

template <Fabric F>
void Engine<F>::take_hit(const PollResult& hit) {
  switch (hit.source) {
    case Source::completions:
      return take_completions();
    case Source::doorbells:
      // Cleared first: clearing afterwards would lose a packet that lands between the two.
      fabric_.clear_doorbell(hit.peer);
      drain_ring(hit.peer);
      break;
    case Source::rings:
      take_ring_packet(peers_[hit.peer]);
      read_ring(peers_[hit.peer], config_.ring_batch - 1);
      break;
  }
  // What a parked ring packet follows is in the completion queue. Fetch it now, since a busy ring
  // may keep a pass that starts from the front from ever getting there.
  const Peer& peer = peers_[hit.peer];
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
  while (const Completion* completion = fabric_.completion_front())
    take_completion(Completion{*completion});
}

template <Fabric F>
void Engine<F>::take_completion(const Completion& completion) {
  std::optional<RemoteAddress> offered_ring;
  if (completion.kind == Completion::Kind::packet) {
    accept(peers_[completion.peer], completion.packet, Channel::send_recv);
    if (completion.packet.header.kind == PacketKind::ring_offer)
      offered_ring = Region::in(completion.packet).remote;
  }
  // Handed back before any ring is read, because the fabric lends one packet at a time.
  fabric_.completion_pop();

  switch (completion.kind) {
    case Completion::Kind::ring_written:
      return drain_ring(completion.peer);
    case Completion::Kind::transfer_done:
      return on_transfer_done(requests_[completion.token]);
    case Completion::Kind::room:
      return retry_refused_posts();
    case Completion::Kind::packet:
      break;
  }
  Peer& peer = peers_[completion.peer];
  if (offered_ring) {
    accept_ring(peer, *offered_ring);
  } else if (completion.packet.header.kind == PacketKind::stall_notice) {
    drain_ring(peer.rank);
    return_credits(peer);
  } else if (peer.parked_packets > 0) {
    // The missing packets were written to the ring, which nothing else may ever poll.
    strategy_->on_sequence_gap(peer.rank);
    drain_ring(peer.rank);
  }
}

}  // namespace pollab
