// The origin of a one-sided access. It goes to the adapter if it can, and otherwise becomes packets
// for the target to serve.
//
//   put        RDMA write    or  window_put, window_put, ...
//   get        RDMA read     or  window_get           -> window_answer, ...
//   update     RDMA atomic   or  window_update        -> window_answer
//   ask, tell                    window_question, ... -> window_answer, ...
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
Request Engine<F>::put(ConstBytes data, WindowAt to, RemoteAddress place) {
  return begin_transfer(PacketKind::window_put, {const_cast<std::byte*>(data.data()), data.size()},
                        to, place);
}

template <Fabric F>
Request Engine<F>::get(Bytes buffer, WindowAt from, RemoteAddress place) {
  return begin_transfer(PacketKind::window_get, buffer, from, place);
}

template <Fabric F>
Request Engine<F>::begin_transfer(PacketKind kind, Bytes buffer, WindowAt at, RemoteAddress place) {
  RequestState& request = new_access(kind, buffer, at);
  request.access->place = place;
  if (buffer.empty()) {
    finish(request);
  } else if (try_adapter_transfer(request)) {
    request.status.bytes = buffer.size();
  } else if (kind == PacketKind::window_put) {
    have_served(request, buffer, false);
  } else {
    const std::uint64_t bytes = buffer.size();
    have_served(request, keep(request, std::as_bytes(std::span{&bytes, 1})), true);
  }
  return started(request);
}

template <Fabric F>
Request Engine<F>::update(AtomicUpdate change, Bytes before, WindowAt at, RemoteAddress place) {
  if (!before.empty() && before.size() != sizeof(std::uint64_t))
    reject_access("gives an update room for other than 8 bytes", at);
  RequestState& request = new_access(PacketKind::window_update, before, at);
  request.access->place = place;
  request.access->change = change;
  if (updates_by_adapter(at.window, place)) {
    request.status.bytes = before.size();
    if (before.empty()) request.access->bytes.resize(sizeof(std::uint64_t));
    count_under_way(request);
    submit_to_adapter(request);
  } else {
    const std::uint64_t words[] = {static_cast<std::uint64_t>(change.kind), change.operand,
                                   change.expected};
    have_served(request, keep(request, std::as_bytes(std::span{words})), !before.empty());
  }
  return started(request);
}

template <Fabric F>
Request Engine<F>::ask(std::vector<std::byte> question, Bytes answer, WindowAt at) {
  RequestState& request = new_access(PacketKind::window_question, answer, at);
  request.access->bytes = std::move(question);
  have_served(request, request.access->bytes, true);
  return started(request);
}

template <Fabric F>
Request Engine<F>::tell(std::vector<std::byte> question, WindowAt at) {
  RequestState& request = new_access(PacketKind::window_question, {}, at);
  request.access->bytes = std::move(question);
  have_served(request, request.access->bytes, false);
  return started(request);
}

template <Fabric F>
RequestState& Engine<F>::new_access(PacketKind kind, Bytes buffer, WindowAt at) {
  if (at.rank < 0 || at.rank >= size_) reject_access("names a rank that is not in the job", at);
  window_named(at.window, rank_);
  RequestState& request = new_request(RequestState::Kind::access, Stage::transferring,
                                      {.peer = at.rank, .context = at.window}, buffer);
  if (request.access == nullptr) request.access = std::make_unique<AccessState>();
  *request.access = {.kind = kind};
  request.status = {.source = at.rank};
  return request;
}

template <Fabric F>
Request Engine<F>::started(RequestState& request) {
  run_deferred();
  note_return();
  return &request;
}

/// A copy that lasts until the request is complete.
template <Fabric F>
ConstBytes Engine<F>::keep(RequestState& request, ConstBytes payload) {
  request.access->bytes.assign(payload.begin(), payload.end());
  return request.access->bytes;
}

template <Fabric F>
void Engine<F>::finish_access(RequestState& request) {
  POLLAB_INVARIANT(request.stage == Stage::transferring);
  const WindowAt at = request.target();
  const bool was_under_way = request.access->is_under_way;
  request.access->bytes = std::vector<std::byte>{};
  finish(request);
  if (!was_under_way) return;
  --dealings_with(at).under_way;
  continue_flushes(at);
}

// By the adapter.

template <Fabric F>
bool Engine<F>::try_adapter_transfer(RequestState& request) {
  if (!FabricWithWindows<F> || request.access->place.key == 0 || request.envelope.peer == rank_)
    return false;
  const bool is_staged = request.buffer.size() <= StagingSlots::slot_bytes && staging_->key != 0;
  if (!is_staged && register_buffer(request, request.buffer.size()).remote.key == 0) return false;

  count_under_way(request);
  if (is_staged) {
    staging_->waiting.push_back(&request);
    fill_staging_slots();
  } else {
    submit_to_adapter(request);
  }
  return true;
}

/// Every origin gets the same answer for one word, so the adapter and the CPU never share it.
template <Fabric F>
bool Engine<F>::updates_by_adapter(WindowId window, RemoteAddress place) {
  if constexpr (FabricWithAtomics<F>) {
    return window_named(window, rank_).options.adapter_atomics && place.key != 0 &&
           place.address % sizeof(std::uint64_t) == 0 && fabric_.has_atomics();
  }
  return false;
}

template <Fabric F>
void Engine<F>::fill_staging_slots() {
  while (!staging_->waiting.empty() && !staging_->free_slots.empty()) {
    RequestState& request = *staging_->waiting.front();
    staging_->waiting.pop_front();
    request.access->staging_slot = staging_->free_slots.back();
    staging_->free_slots.pop_back();
    if (request.access->kind == PacketKind::window_put)
      copy(request.access->staging_slot, request.buffer);
    submit_to_adapter(request);
  }
}

/// Unlike `submit`, this posts even to the rank itself.
template <Fabric F>
void Engine<F>::submit_to_adapter(RequestState& request) {
  Peer& peer = peers_[request.envelope.peer];
  if (peer.backlog != nullptr || !try_post_access(request))
    add_to_backlog(peer, {.verb = Outgoing::Verb::access, .request = &request});
}

template <Fabric F>
bool Engine<F>::try_post_access(RequestState& request) {
  AccessState& access = *request.access;
  const Rank peer = request.envelope.peer;
  if constexpr (FabricWithAtomics<F>) {
    if (access.kind == PacketKind::window_update) {
      std::byte* before = request.buffer.empty() ? access.bytes.data() : request.buffer.data();
      return fabric_.post_atomic(peer, {access.change, access.place, before, request.token}) ==
             PostResult::posted;
    }
  }
  const bool is_staged = access.staging_slot != nullptr;
  const Transfer transfer{.local = is_staged ? access.staging_slot : request.buffer.data(),
                          .bytes = request.buffer.size(),
                          .local_key = is_staged ? staging_->key : request.registration->key,
                          .remote = access.place,
                          .token = request.token};
  const bool writes = access.kind == PacketKind::window_put;
  return (writes ? fabric_.post_write(peer, transfer) : fabric_.post_read(peer, transfer)) ==
         PostResult::posted;
}

template <Fabric F>
void Engine<F>::on_access_done(RequestState& request) {
  if (std::byte* const slot = request.access->staging_slot) {
    if (request.access->kind == PacketKind::window_get)
      copy(request.buffer.data(), {slot, request.buffer.size()});
    staging_->free_slots.push_back(slot);
    fill_staging_slots();
  }
  finish_access(request);
}

// By the target.

template <Fabric F>
void Engine<F>::have_served(RequestState& request, ConstBytes payload, bool wants_answer) {
  Dealings& dealings = dealings_with(request.target());
  // Requests are served in order, so an answer confirms all before it.
  dealings.unconfirmed = !wants_answer;
  if (wants_answer) count_under_way(request);
  const bool holds_lock =
      dealings.lock == Dealings::Lock::held || request.access->kind == PacketKind::window_unlock;
  send_access(
      request, payload, request.token,
      (wants_answer ? packet_flag::wants_answer : 0) | (holds_lock ? packet_flag::under_lock : 0));
}

/// Cuts a request or an answer into packets. Unless it wants an answer, it ends with the last.
template <Fabric F>
void Engine<F>::send_access(RequestState& request, ConstBytes payload, std::uint32_t token,
                            unsigned flags) {
  Peer& peer = peers_[request.envelope.peer];
  const bool wants_answer = (flags & packet_flag::wants_answer) != 0;
  if (wants_answer) expect_for(request, peer.rank, Reason::answer);
  // A packet that loops back is read after its post, so its payload must outlast that.
  const bool ends_with_post = !wants_answer && peer.rank != rank_;

  PacketHeader header{
      .kind = request.access->kind, .context = request.envelope.context, .token = token};
  std::uint64_t address = request.access->place.address;
  do {
    const ConstBytes piece = payload.first(std::min(payload.size(), config_.send_payload_bytes()));
    payload = payload.subspan(piece.size());
    header.flags =
        static_cast<std::uint8_t>(flags | (payload.empty() ? 0U : packet_flag::continued));
    set_address(header, std::exchange(address, address + piece.size()));
    submit(peer, {.header = header,
                  .data = piece,
                  .request = ends_with_post && payload.empty() ? &request : nullptr});
  } while (!payload.empty());
  if (!wants_answer && !ends_with_post) finish_access(request);
}

template <Fabric F>
void Engine<F>::on_answer(const Packet& answer) {
  RequestState& request = requests_[answer.header.token];
  POLLAB_INVARIANT(request.kind == RequestState::Kind::access);
  const Bytes room = request.buffer.subspan(request.status.bytes);
  if (answer.payload.size() > room.size()) request.status.outcome = Status::Outcome::truncated;
  const ConstBytes piece = answer.payload.first(std::min(answer.payload.size(), room.size()));
  copy(room.data(), piece);
  request.status.bytes += piece.size();
  if ((answer.header.flags & packet_flag::continued) != 0) return;

  if (request.access->kind == PacketKind::window_lock)
    dealings_with(request.target()).lock = Dealings::Lock::held;
  if (request.access->kind == PacketKind::window_unlock)
    dealings_with(request.target()).lock = Dealings::Lock::none;
  finish_access(request);
}

}  // namespace pollab
