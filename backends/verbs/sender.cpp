#include "pollab/backends/verbs/sender.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

ibv_send_wr rdma_request(ibv_wr_opcode opcode, RemoteAddress target, std::size_t offset = 0) {
  ibv_send_wr request{.opcode = opcode};
  request.wr.rdma = {.remote_addr = target.address + offset, .rkey = remote_key(target.key)};
  return request;
}

}  // namespace

Sender::Sender(Rank self, Rank ranks, const Device& device, const EngineConfig& engine,
               SendQueues& queues, Connector& connector)
    : self_(self),
      shape_(engine),
      longest_request_bytes_(std::min(device.port_limits().max_msg_sz, 1U << 30)),
      queues_(queues),
      connector_(connector),
      connections_(ranks) {}

PostResult Sender::post_send(Rank peer, const Packet& packet, bool solicited) {
  Connection& to = connection(peer);
  const std::size_t bytes = sizeof(PacketHeader) + packet.payload.size();
  if (!admit(to, 1, bytes)) return PostResult::queue_full;

  const Staged staged = queues_.stage(bytes);
  write_packet(staged.bytes.data(), packet);
  ibv_send_wr request{};
  add_immediate(request, IBV_WR_SEND_WITH_IMM, solicited);
  queues_.post(to.queue, request, staged);
  return PostResult::posted;
}

PostResult Sender::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                   bool solicited) {
  Connection& to = connection(peer);
  const bool rings_doorbell = announce == Announce::doorbell;
  const std::size_t bytes = framed_bytes(packet.payload.size());
  assert(to.ring.key != 0 && bytes <= shape_.slot_bytes);
  if (!admit(to, rings_doorbell ? 2 : 1, bytes)) return PostResult::queue_full;

  const Staged staged = queues_.stage(bytes);
  write_frame(staged.bytes, packet, to.cursor.number, to.frame_check);
  ibv_send_wr frame = rdma_request(IBV_WR_RDMA_WRITE, to.ring, to.cursor.slot_end(shape_) - bytes);
  to.cursor.advance(shape_);
  // A plain write wakes nobody.
  if (solicited || announce == Announce::completion)
    add_immediate(frame, IBV_WR_RDMA_WRITE_WITH_IMM, solicited);
  queues_.post(to.queue, frame, staged);
  if (rings_doorbell)
    queues_.post_byte_of_one(to.queue, rdma_request(IBV_WR_RDMA_WRITE, to.doorbell));
  return PostResult::posted;
}

PostResult Sender::post_transfer(Rank peer, ibv_wr_opcode opcode, const Transfer& transfer) {
  Connection& to = connection(peer);
  if (!admit(to, 1, 0)) return PostResult::queue_full;
  ++transfers_;
  to.unposted = {opcode, transfer};
  if (!post_pieces(to)) with_unposted_.push_back(&to);
  return PostResult::posted;
}

PostResult Sender::post_atomic(Rank peer, const AtomicTransfer& transfer) {
  Connection& to = connection(peer);
  if (!to.has_atomics) {
    throw RunError{fmt::format(
        "rank 0's adapter has atomics, and this one or that of rank {} has none: set verbs.device "
        "to the same kind on every node",
        peer)};
  }
  if (!admit(to, 1, queues_.buffer_bytes())) return PostResult::queue_full;
  ++transfers_;
  const AtomicUpdate& change = transfer.change;
  const bool adds = change.kind == AtomicUpdate::Kind::fetch_add;
  ibv_send_wr request{.opcode = adds ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP};
  request.wr.atomic = {.remote_addr = transfer.remote.address,
                       .compare_add = adds ? change.operand : change.expected,
                       .swap = adds ? 0 : change.operand,
                       .rkey = remote_key(transfer.remote.key)};
  queues_.post_atomic(to.queue, request, transfer);
  return PostResult::posted;
}

bool Sender::post_pieces(Connection& to) {
  while (to.unposted && queues_.has_room(to.queue, 1, 0)) {
    auto& [opcode, rest] = *to.unposted;
    const std::size_t bytes = std::min(rest.bytes, longest_request_bytes_);
    const bool last = bytes == rest.bytes;
    queues_.post_transfer(to.queue, rdma_request(opcode, rest.remote),
                          {.addr = reinterpret_cast<std::uintptr_t>(rest.local),
                           .length = static_cast<std::uint32_t>(bytes),
                           .lkey = local_key(rest.local_key)},
                          last ? std::optional{rest.token} : std::nullopt);
    rest.local += bytes;
    rest.remote.address += bytes;
    rest.bytes -= bytes;
    if (last) to.unposted.reset();
  }
  return !to.unposted;
}

bool Sender::poll() {
  // Most passes expect nothing here and skip the poll. But any request can fail, signalled or not.
  constexpr std::uint32_t polls_per_check_for_failure = 256;
  if (queues_.expects_completion() || polls_until_check_-- == 0) {
    polls_until_check_ = polls_per_check_for_failure;
    reap();
  }
  return !notices_.empty();
}

void Sender::pop() {
  assert(notices_.front().kind != Completion::Kind::transfer_done || transfers_ > 0);
  if (notices_.front().kind == Completion::Kind::transfer_done) --transfers_;
  notices_.pop_front();
}

Sender::Connection& Sender::connection(Rank peer) {
  std::unique_ptr<Connection>& known = connections_[peer];
  if (!known) {
    const Route route = connector_.connect(peer);
    known = std::make_unique<Connection>(Connection{.queue = {.peer = peer, .pair = route.pair},
                                                    .frame_check = route.answer.frame_check,
                                                    .has_atomics = route.has_atomics,
                                                    .ring = route.answer.ring,
                                                    .doorbell = route.answer.doorbell});
  }
  return *known;
}

bool Sender::admit(Connection& to, std::uint32_t requests, std::size_t staged_bytes) {
  const auto fits = [&] {
    return !to.unposted && queues_.has_room(to.queue, requests, staged_bytes);
  };
  if (fits()) return true;
  // A rank that only sends never polls, so its completions are often there already.
  reap();
  if (fits()) return true;
  owes_room_ = true;
  return false;
}

void Sender::reap() {
  if (!queues_.reap(notices_)) return;
  std::erase_if(with_unposted_, [this](Connection* to) { return post_pieces(*to); });
  if (std::exchange(owes_room_, false)) notices_.push_back({.kind = Completion::Kind::room});
}

void Sender::add_immediate(ibv_send_wr& request, ibv_wr_opcode opcode, bool solicited) const {
  request.opcode = opcode;
  request.imm_data = htonl(static_cast<std::uint32_t>(self_));
  if (solicited) request.send_flags |= IBV_SEND_SOLICITED;
}

}  // namespace pollab::verbs
