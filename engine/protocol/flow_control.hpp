// Ring credits, backlogs, and the granting of rings.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

/// These packets unblock backlogs, so they must not wait in one.
template <Fabric F>
void Engine<F>::send_unsequenced(Peer& peer, const Outgoing& outgoing) {
  const PacketKind kind = outgoing.header.kind;
  if (kind == PacketKind::credit && peer.credits_owed == 0) return;  // Another packet took them.
  if (!post_on(Channel::send_recv, peer, outgoing.packet())) {
    refused_unsequenced_.push_back({peer.rank, outgoing});
  } else if (kind == PacketKind::credit || kind == PacketKind::stall_notice) {
    ++counters_.flow_control_messages;
  }
}

/// Credits ride on any packet going the other way. Only a one-way stream needs a packet for them.
template <Fabric F>
void Engine<F>::free_slot(Peer& peer) {
  POLLAB_INVARIANT(peer.credits_owed < config_.ring_slots);
  if (++peer.credits_owed == config_.ring_slots / 2 + 1) return_credits(peer);
}

template <Fabric F>
void Engine<F>::return_credits(Peer& peer) {
  send_unsequenced(peer, {.header = {.kind = PacketKind::credit}});
}

template <Fabric F>
void Engine<F>::take_credits(Peer& peer, std::uint16_t credits) {
  POLLAB_INVARIANT(std::uint32_t{peer.credits} + credits <= config_.ring_slots);
  peer.credits += credits;
  if (!peer.stalled) return;
  unstall(peer);
  flush_backlog(peer);
}

template <Fabric F>
void Engine<F>::stall(Peer& peer) {
  POLLAB_INVARIANT(peer.has_ring_there && peer.credits == 0);
  if (peer.stalled) return;
  peer.stalled = true;
  ++counters_.ring_full_waits;
  // The credits may already lie in the peer's ring here, on the back of another packet.
  expect(peer.rank, Reason::credits);
  if (rules_.leaves_rings_unpolled)
    send_unsequenced(peer, {.header = {.kind = PacketKind::stall_notice}});
}

template <Fabric F>
void Engine<F>::unstall(Peer& peer) {
  if (std::exchange(peer.stalled, false)) settle(peer.rank, Reason::credits);
}

template <Fabric F>
void Engine<F>::flush_backlog(Peer& peer) {
  POLLAB_INVARIANT(peer.backlog != nullptr && backlogged_.contains(peer.rank));
  for (std::deque<Outgoing>& backlog = *peer.backlog; !backlog.empty(); backlog.pop_front()) {
    if (!try_post(peer, backlog.front())) return;
  }
  peer.backlog.reset();
  backlogged_.erase(peer.rank);
}

template <Fabric F>
void Engine<F>::retry_refused_posts() {
  for (const Addressed& refused : std::exchange(refused_unsequenced_, {}))
    send_unsequenced(peers_[refused.peer], refused.outgoing);
  const std::vector<Rank> waiting{backlogged_.listed().begin(), backlogged_.listed().end()};
  for (const Rank rank : waiting) {
    if (Peer& peer = peers_[rank]; !peer.stalled) flush_backlog(peer);
  }
}

template <Fabric F>
void Engine<F>::fast_forward(double factor) {
  constexpr double most_packets = std::numeric_limits<std::uint32_t>::max();
  for (Peer* peer : peers_.busiest_first()) {
    // A long run has returned credits to a one-way sender, and so has connected to it.
    if (peer->next_sequence_out == 0) return_credits(*peer);
    if (!peer->may_earn_ring || peer->next_sequence_in == 0 || peer->rank == rank_) continue;
    consider_ring_for(
        *peer, static_cast<std::uint32_t>(std::min(most_packets, factor * peer->next_sequence_in)));
  }
  run_deferred();
  note_return();
}

template <Fabric F>
void Engine<F>::consider_ring_for(Peer& peer, std::uint32_t packets) {
  if (!strategy_->admits(peer.rank, packets)) return;
  // Asked once only: if there is no memory for a ring, send/recv goes on working.
  peer.may_earn_ring = false;
  const std::optional<RemoteAddress> ring = fabric_.open_ring(peer.rank);
  if (!ring) return;
  ++counters_.rings_opened;
  rings_.insert(peer.rank);
  granted_.add(peer.rank);
  strategy_->on_ring_opened(peer.rank);
  send_unsequenced(peer, {.header = {.kind = PacketKind::ring_offer}, .region = Region{*ring}});
}

template <Fabric F>
void Engine<F>::accept_ring(Peer& peer, RemoteAddress ring) {
  POLLAB_INVARIANT(!peer.has_ring_there && !peer.stalled);
  // Credits for the old ring may still lie in the peer's ring here, and must not count for this
  // one.
  if (peer.gave_up_ring) drain_ring(peer.rank);
  fabric_.attach_ring(peer.rank, ring);
  peer.has_ring_there = true;
  peer.credits = static_cast<std::uint16_t>(config_.ring_slots);
}

template <Fabric F>
void Engine<F>::give_up_ring(Rank rank) {
  Peer& peer = peers_[rank];
  fabric_.detach_ring(rank);
  peer.has_ring_there = false;
  peer.gave_up_ring = true;
  if (!peer.stalled) return;
  unstall(peer);
  flush_backlog(peer);
}

template <Fabric F>
void Engine<F>::close_rings() {
  for (const Rank rank : std::exchange(rings_to_close_, {})) {
    rings_.erase(rank);
    granted_.remove(rank);
    fabric_.close_ring(rank);
    peers_[rank].may_earn_ring = true;
    strategy_->on_ring_closed(rank);
  }
}

}  // namespace pollab
