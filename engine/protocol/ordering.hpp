// Puts the packets of a peer's two channels back into the order sent, and hands each to its
// handler.
#pragma once

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
void Engine<F>::accept(Peer& peer, const Packet& packet, Channel channel) {
  fabric_.charge(Work::packet, 1);
  const PacketHeader& header = packet.header;
  // Credits count at once, even from a packet that must wait for its turn.
  if (header.credits > 0) [[unlikely]]
    take_credits(peer, header.credits);
  if (!is_sequenced(header.kind)) [[unlikely]]
    return dispatch(peer, packet);
  if (rules_.hears_packets) [[unlikely]]
    strategy_->on_packet(peer.rank, header.kind, channel);

  if (header.sequence != peer.next_sequence_in) [[unlikely]]
    return park(peer, packet);
  ++peer.next_sequence_in;
  if (is_message(header.kind)) [[likely]] {
    match_arrival(peer, packet);
  } else {
    dispatch(peer, packet);
  }
  if (peer.parked_packets > 0) [[unlikely]]
    release_parked(peer);
  if (peer.may_earn_ring) [[unlikely]]
    consider_ring_for(peer, peer.next_sequence_in);
}

/// The packet is copied, so that parked ones can never use up the ring or the receive queue.
template <Fabric F>
void Engine<F>::park(Peer& peer, const Packet& packet) {
  // It is early, and neither late nor a repeat. The numbers wrap round.
  POLLAB_INVARIANT(static_cast<std::int32_t>(packet.header.sequence - peer.next_sequence_in) > 0);
  POLLAB_INVARIANT(!parked_.contains({peer.rank, packet.header.sequence}));
  fabric_.charge(Work::copy, packet.payload.size());
  ParkedPacket& parked = parked_[{peer.rank, packet.header.sequence}];
  parked.header = packet.header;
  parked.payload.assign(packet.payload);
  ++peer.parked_packets;
}

template <Fabric F>
void Engine<F>::release_parked(Peer& peer) {
  while (const auto next = parked_.extract({peer.rank, peer.next_sequence_in})) {
    POLLAB_INVARIANT(peer.parked_packets > 0);
    --peer.parked_packets;
    ++peer.next_sequence_in;
    dispatch(peer, {next.mapped().header, next.mapped().payload.bytes()});
  }
}

template <Fabric F>
void Engine<F>::dispatch(Peer& peer, const Packet& packet) {
  switch (packet.header.kind) {
    case PacketKind::eager:
    case PacketKind::request_to_send:
      return match_arrival(peer, packet);
    case PacketKind::acknowledgement:
    case PacketKind::put_finished:
    case PacketKind::get_finished:
      POLLAB_INVARIANT(requests_[packet.header.token].stage ==
                       (packet.header.kind == PacketKind::put_finished ? Stage::transferring
                                                                       : Stage::unmatched));
      return finish(requests_[packet.header.token]);
    case PacketKind::clear_to_send:
      return on_clear_to_send(peer, packet);
    case PacketKind::data:
      return on_data(packet);
    case PacketKind::cancel:
      return on_cancel(peer, packet.header);
    case PacketKind::cancel_reply:
      return on_cancel_reply(packet.header);
    case PacketKind::note:
      return strategy_->on_note(peer.rank, packet.header.word);
    case PacketKind::window_put:
    case PacketKind::window_get:
    case PacketKind::window_update:
    case PacketKind::window_question:
    case PacketKind::window_flush:
    case PacketKind::window_lock:
    case PacketKind::window_unlock:
      return serve(peer, packet);
    case PacketKind::window_answer:
      return on_answer(packet);
    case PacketKind::closing:
      ++closing_children_;
      return;
    case PacketKind::closed:
      closed_ = true;
      return;
    case PacketKind::credit:        // Its header has done the work.
    case PacketKind::stall_notice:  // These two are answered once their buffer has been handed
                                    // back.
    case PacketKind::ring_offer:
      return;
  }
}

}  // namespace pollab
