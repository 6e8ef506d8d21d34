// From a send to the fabric: the choice of protocol, and then of channel.
#pragma once

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
Request Engine<F>::isend(ConstBytes data, Envelope to, SendOptions options) {
  check_envelope(to, false);
  RequestState& send = new_request(RequestState::Kind::send, Stage::queued, to,
                                   {const_cast<std::byte*>(data.data()), data.size()});
  send.status = {.source = rank_, .tag = to.tag, .bytes = data.size()};
  if (data.size() <= config_.eager_limit && !options.synchronous && !options.signal) [[likely]] {
    send_plainly(send, data, to);
  } else {
    begin_special_send(send, options);
  }
  run_deferred();
  note_return();
  return &send;
}

/// What `submit` does, for an eager message that needs no answer. It makes no Outgoing unless the
/// message has to wait: that would live in memory, and hide from the compiler what packet this is.
template <Fabric F>
void Engine<F>::send_plainly(RequestState& send, ConstBytes data, Envelope to) {
  Peer& peer = peers_[to.peer];
  const PacketHeader header{.tag = to.tag, .context = to.context, .token = send.token};
  if (!is_clear(peer) || !try_post_packet(peer, {header, data}, nullptr)) [[unlikely]]
    return set_aside(peer, {.header = header, .data = data, .request = &send});
  count_message(send, peer.next_sequence_out - 1);
  // Nothing refers to the request yet, so `finish` would find no more to do.
  send.stage = Stage::done;
  ++completed_requests_;
}

/// One that needs an answer, or a flag in its header.
template <Fabric F>
void Engine<F>::begin_special_send(RequestState& send, SendOptions options) {
  if (options.synchronous) send.flags |= packet_flag::synchronous;
  if (options.signal)
    send.flags |= *options.signal ? packet_flag::signal_on : packet_flag::signal_off;

  const Envelope to = send.envelope;
  Outgoing first{
      .header = {.flags = send.flags, .tag = to.tag, .context = to.context, .token = send.token},
      .request = &send};
  if (send.buffer.size() <= config_.eager_limit) {
    first.data = send.buffer;
    if (options.synchronous) expect_for(send, to.peer, Reason::acknowledgement);
  } else {
    first.header.kind = PacketKind::request_to_send;
    first.region = offer_buffer(send);
    expect_for(send, to.peer, Reason::rendezvous_send);
  }
  submit(peers_[to.peer], first);
}

template <Fabric F>
void Engine<F>::submit(Peer& peer, const Outgoing& outgoing) {
  if (!is_clear(peer) || !try_post(peer, outgoing)) set_aside(peer, outgoing);
}

/// Everything ordered asks this first, so nothing overtakes what is already waiting.
template <Fabric F>
bool Engine<F>::is_clear(const Peer& peer) const {
  return peer.rank != rank_ && peer.backlog == nullptr;
}

/// For what the fabric cannot take now, or ever.
template <Fabric F>
void Engine<F>::set_aside(Peer& peer, const Outgoing& outgoing) {
  if (peer.rank == rank_) return loop_back(peer, outgoing);
  add_to_backlog(peer, outgoing);
}

template <Fabric F>
void Engine<F>::add_to_backlog(Peer& peer, const Outgoing& outgoing) {
  POLLAB_INVARIANT((peer.backlog != nullptr) == backlogged_.contains(peer.rank));
  if (peer.backlog == nullptr) {
    peer.backlog = std::make_unique<std::deque<Outgoing>>();
    backlogged_.insert(peer.rank);
  }
  peer.backlog->push_back(outgoing);
}

template <Fabric F>
void Engine<F>::loop_back(Peer& self, const Outgoing& outgoing) {
  Packet packet = outgoing.packet();
  packet.header.sequence = self.next_sequence_out++;
  if (is_message(packet.header.kind)) ++counters_.self_messages;
  after_posting(packet, outgoing.request, packet.header.sequence);
  dispatch(self, packet);
}

template <Fabric F>
bool Engine<F>::try_post(Peer& peer, const Outgoing& outgoing) {
  if (outgoing.verb == Outgoing::Verb::packet)
    return try_post_packet(peer, outgoing.packet(), outgoing.request);
  if (outgoing.verb == Outgoing::Verb::access) return try_post_access(*outgoing.request);
  const RequestState& request = *outgoing.request;
  const Transfer transfer{.local = request.buffer.data(),
                          .bytes = outgoing.region->bytes,
                          .local_key = request.registration->key,
                          .remote = outgoing.region->remote,
                          .token = request.token,
                          .is_part_of_exchange = registered_sends_ > 0 && registered_receives_ > 0};
  const PostResult result = outgoing.verb == Outgoing::Verb::write
                                ? fabric_.post_write(peer.rank, transfer)
                                : fabric_.post_read(peer.rank, transfer);
  return result == PostResult::posted;
}

/// The request, if any, moves on when the packet is posted.
template <Fabric F>
bool Engine<F>::try_post_packet(Peer& peer, const Packet& packet, RequestState* request) {
  // A note that asks for a ring back must not overtake the offer of that ring.
  if (packet.header.kind == PacketKind::note && !refused_unsequenced_.empty()) return false;

  Channel channel = Channel::send_recv;
  std::uint64_t* fallback_reason = nullptr;
  if (!peer.has_ring_there || !may_use_ring(packet.header.kind, packet.header.flags)) {
    fallback_reason = &counters_.fallback_no_ring;
  } else if (!fits_slot(packet.payload.size(), config_.ring_slot_bytes)) {
    fallback_reason = &counters_.fallback_too_big;
  } else if (peer.credits > 0) {
    channel = Channel::ring;
  } else if (config_.ring_full == RingFull::fall_back) {
    fallback_reason = &counters_.fallback_ring_full;
  } else {
    stall(peer);
    return false;
  }
  if (!post_on(channel, peer, packet)) return false;

  if (is_message(packet.header.kind)) {
    ++(channel == Channel::ring ? counters_.ring_messages : counters_.send_recv_messages);
    if (fallback_reason != nullptr) ++*fallback_reason;
  }
  after_posting(packet, request, peer.next_sequence_out++);
  return true;
}

template <Fabric F>
bool Engine<F>::post_on(Channel channel, Peer& peer, Packet packet) {
  packet.header.sequence = peer.next_sequence_out;
  packet.header.credits = peer.credits_owed;
  const bool solicited = should_signal(packet);

  if (channel == Channel::ring) {
    POLLAB_INVARIANT(peer.has_ring_there && peer.credits > 0);
    const Announce announce =
        rules_.hears_sends ? strategy_->on_ring_write(peer.rank) : rules_.announce;
    if (fabric_.post_ring_write(peer.rank, packet, announce, solicited) != PostResult::posted)
      return false;
    --peer.credits;
  } else if (fabric_.post_send(peer.rank, packet, solicited) != PostResult::posted) {
    return false;
  }
  peer.credits_owed = 0;
  if (!is_message(packet.header.kind)) ++counters_.control_messages;
  return true;
}

template <Fabric F>
void Engine<F>::after_posting(const Packet& packet, RequestState* request, std::uint32_t sequence) {
  if (request == nullptr) return;
  RequestState& send = *request;
  const PacketKind kind = packet.header.kind;
  if (is_one_sided(kind)) return finish_access(send);
  if (is_message(kind)) {
    POLLAB_INVARIANT(message_bytes(packet) == send.buffer.size());
    count_message(send, sequence);
  }
  if (kind == PacketKind::request_to_send) ++counters_.rendezvous_messages;

  const bool needs_answer =
      kind == PacketKind::request_to_send ||
      (kind == PacketKind::eager && (packet.header.flags & packet_flag::synchronous) != 0);
  if (needs_answer) {
    send.stage = Stage::unmatched;
  } else {
    finish(send);
  }
}

template <Fabric F>
void Engine<F>::count_message(RequestState& send, std::uint32_t sequence) {
  POLLAB_INVARIANT(send.stage == Stage::queued);
  ++counters_.messages;
  counters_.message_bytes += send.buffer.size();
  traffic_.count(send.envelope.peer, send.buffer.size());
  send.sequence = sequence;
}

template <Fabric F>
bool Engine<F>::may_use_ring(PacketKind kind, std::uint8_t flags) const {
  switch (kind) {
    case PacketKind::cancel:  // Nobody expects one, so it must not lie in an unpolled ring.
    case PacketKind::cancel_reply:
      return !rules_.leaves_rings_unpolled;
    case PacketKind::put_finished:  // Only a completion proves that the write before it has landed.
    case PacketKind::note:
      return false;
    default:
      return !is_one_sided(kind) || one_sided_may_use_ring(kind, flags);
  }
}

/// A target has posted nothing, so it expects requests only from those that hold its lock.
template <Fabric F>
bool Engine<F>::one_sided_may_use_ring(PacketKind kind, std::uint8_t flags) const {
  if (!rules_.one_sided_in_rings) return false;
  if (!rules_.leaves_rings_unpolled) return true;
  if (kind == PacketKind::window_answer) return rules_.hears.contains(Reason::answer);
  return (flags & packet_flag::under_lock) != 0 && rules_.hears.contains(Reason::lock_holder);
}

// A sender cannot know whether its peer is asleep: a flag saying so would race with the packet.
template <Fabric F>
bool Engine<F>::should_signal(const Packet& packet) const {
  if (!peers_may_sleep_) [[likely]]
    return false;
  if (config_.may_block()) return true;
  if ((packet.header.flags & packet_flag::signal_on) != 0) return true;
  if ((packet.header.flags & packet_flag::signal_off) != 0) return false;
  switch (config_.signal) {
    case Signal::none:
      return false;
    case Signal::rendezvous:
      return is_rendezvous(packet.header.kind) || is_one_sided(packet.header.kind);
    case Signal::priority:
      return packet.header.kind != PacketKind::eager ||
             fits_slot(packet.payload.size(), config_.ring_slot_bytes);
    case Signal::all:
      break;
  }
  return true;
}

}  // namespace pollab
