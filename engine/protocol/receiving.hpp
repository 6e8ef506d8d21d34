// Receives meet messages, whichever comes first.
#pragma once

#include <algorithm>

#include "pollab/engine/copy_bytes.hpp"
#include "pollab/engine/engine.hpp"

namespace pollab {

template <Fabric F>
Request Engine<F>::irecv(Bytes buffer, Envelope from) {
  check_envelope(from, true);
  RequestState& receive = new_request(RequestState::Kind::receive, Stage::unmatched, from, buffer);
  if (UnexpectedMessage* message = search_unexpected(from)) [[unlikely]] {
    unexpected_.claim(*message);
    receive_unexpected(receive, *message);
  } else {
    posted_.add(receive);
    expect_for(receive, from.peer, Reason::posted_receive);
    // The message may lie in a ring that the sleeping thread had no reason to poll. Even a small
    // one can hold up a collective.
    if (rules_.leaves_rings_unpolled && config_.progress_thread == ProgressThread::interrupt)
      drain_ring(from.peer);
  }
  run_deferred();
  note_return();
  return &receive;
}

template <Fabric F>
Request Engine<F>::imrecv(Bytes buffer, Message claimed) {
  RequestState& receive =
      new_request(RequestState::Kind::receive, Stage::unmatched, claimed->envelope(), buffer);
  receive_unexpected(receive, *claimed);
  run_deferred();
  note_return();
  return &receive;
}

template <Fabric F>
void Engine<F>::receive_unexpected(RequestState& receive, UnexpectedMessage& message) {
  fulfil(receive, peers_[message.source], message.packet());
  unexpected_.free(message);
}

template <Fabric F>
void Engine<F>::match_arrival(Peer& peer, const Packet& message) {
  RequestState* const receive =
      posted_.take_match({peer.rank, message.header.tag, message.header.context});
  charge_search(posted_, receive);
  if (receive != nullptr) [[likely]] {
    settle_for(*receive);
    fulfil(*receive, peer, message);
    return;
  }
  ++counters_.unexpected_messages;
  fabric_.charge(Work::copy, message.payload.size());
  unexpected_.add(peer.rank, message);
}

template <Fabric F>
void Engine<F>::fulfil(RequestState& receive, Peer& peer, const Packet& message) {
  const PacketHeader& header = message.header;
  const std::size_t sent_bytes = message_bytes(message);
  receive.flags = header.flags;
  receive.peer_token = header.token;
  receive.status = {.source = peer.rank, .tag = header.tag, .bytes = sent_bytes};
  if (sent_bytes > receive.buffer.size()) [[unlikely]] {
    receive.status.bytes = receive.buffer.size();
    receive.status.outcome = Status::Outcome::truncated;
  }
  if (header.kind == PacketKind::request_to_send) [[unlikely]]
    return begin_rendezvous(receive, peer, Region::in(message));

  if ((header.flags & packet_flag::synchronous) != 0) [[unlikely]]
    acknowledge(peer, header);
  copy(receive.buffer.data(), message.payload.first(receive.status.bytes));
  finish(receive);
}

template <Fabric F>
void Engine<F>::acknowledge(Peer& peer, const PacketHeader& message) {
  submit(peer, {.header = {.kind = PacketKind::acknowledgement,
                           .flags = message.flags,
                           .token = message.token}});
}

template <Fabric F>
inline void Engine<F>::copy(std::byte* to, ConstBytes from) {
  if (from.empty()) return;
  fabric_.charge(Work::copy, from.size());
  if (!may_carry_hollow<F> || !either_is_hollow(to, from.data())) [[likely]]
    copy_bytes(to, from);
}

}  // namespace pollab
