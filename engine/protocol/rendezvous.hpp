// Large messages move straight between the users' buffers, once the receive is known.
//
//   get:   request_to_send (address) -> RDMA read                  -> get_finished
//   put:   request_to_send           -> clear_to_send (address)    -> RDMA write, put_finished
//   copy:  request_to_send           -> clear_to_send (no address) -> data, data, ...
//
// Either side falls back to the last when it cannot register its buffer.
#pragma once

#include <algorithm>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
Region Engine<F>::offer_buffer(RequestState& send) {
  const bool will_be_read = config_.rendezvous == Rendezvous::get && send.envelope.peer != rank_;
  return will_be_read ? register_buffer(send, send.buffer.size())
                      : Region{.bytes = send.buffer.size()};
}

template <Fabric F>
void Engine<F>::begin_rendezvous(RequestState& receive, Peer& peer, Region source) {
  const std::size_t bytes = receive.status.bytes;
  POLLAB_INVARIANT(bytes <= source.bytes && bytes <= receive.buffer.size());
  receive.stage = Stage::transferring;
  if (peer.rank == rank_)
    copy(receive.buffer.data(), requests_[receive.peer_token].buffer.first(bytes));
  if (peer.rank == rank_ || bytes == 0) return finish_get(receive);

  const bool reading = config_.rendezvous == Rendezvous::get;
  const bool must_copy = reading && source.remote.key == 0;
  const Region target = must_copy ? Region{.bytes = bytes} : register_buffer(receive, bytes);
  if (reading && target.remote.key != 0) {
    submit(peer, {.verb = Outgoing::Verb::read,
                  .region = Region{source.remote, bytes},
                  .request = &receive});
    return;
  }
  receive.copied_bytes = 0;
  expect_for(receive, peer.rank, Reason::rendezvous_receive);
  submit(peer, {.header = {.kind = PacketKind::clear_to_send,
                           .flags = receive.flags,
                           .token = receive.peer_token,
                           .word = receive.token},
                .region = target});
}

template <Fabric F>
void Engine<F>::on_clear_to_send(Peer& peer, const Packet& packet) {
  RequestState& send = requests_[packet.header.token];
  const std::uint32_t receive_token = packet.header.word;
  const Region target = Region::in(packet);
  POLLAB_INVARIANT(send.stage == Stage::unmatched && target.bytes <= send.buffer.size());
  send.stage = Stage::transferring;
  if (target.remote.key == 0 || register_buffer(send, target.bytes).remote.key == 0) {
    return send_by_copying(peer, send, target.bytes, receive_token);
  }
  const std::uint8_t flags = send.flags;
  submit(peer, {.verb = Outgoing::Verb::write, .region = target, .request = &send});
  // The fabric keeps the two in order, so this need not wait for the write's completion.
  submit(peer,
         {.header = {.kind = PacketKind::put_finished, .flags = flags, .token = receive_token}});
}

template <Fabric F>
void Engine<F>::send_by_copying(Peer& peer, RequestState& send, std::size_t bytes,
                                std::uint32_t receive_token) {
  const PacketHeader header{.kind = PacketKind::data, .flags = send.flags, .token = receive_token};
  for (ConstBytes rest = send.buffer.first(bytes); !rest.empty();) {
    const ConstBytes piece = rest.first(std::min(rest.size(), config_.send_payload_bytes()));
    rest = rest.subspan(piece.size());
    submit(peer, {.header = header, .data = piece, .request = rest.empty() ? &send : nullptr});
  }
}

template <Fabric F>
void Engine<F>::on_data(const Packet& packet) {
  RequestState& receive = requests_[packet.header.token];
  POLLAB_INVARIANT(receive.stage == Stage::transferring);
  POLLAB_INVARIANT(receive.copied_bytes + packet.payload.size() <= receive.status.bytes);
  copy(receive.buffer.data() + receive.copied_bytes, packet.payload);
  receive.copied_bytes += packet.payload.size();
  if (receive.copied_bytes == receive.status.bytes) finish(receive);
}

template <Fabric F>
void Engine<F>::on_transfer_done(RequestState& request) {
  if (request.kind == RequestState::Kind::access) return on_access_done(request);
  POLLAB_INVARIANT(request.stage == Stage::transferring && request.registration != nullptr);
  if (request.kind == RequestState::Kind::receive) return finish_get(request);
  finish(request);
}

template <Fabric F>
void Engine<F>::finish_get(RequestState& receive) {
  submit(peers_[receive.status.source], {.header = {.kind = PacketKind::get_finished,
                                                    .flags = receive.flags,
                                                    .token = receive.peer_token}});
  finish(receive);
}

}  // namespace pollab
