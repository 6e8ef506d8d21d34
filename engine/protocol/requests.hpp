// The life of a request, and the operations that are built from requests.
#pragma once

#include <utility>

#include "pollab/engine/engine.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/invariant.hpp"

namespace pollab {

template <Fabric F>
inline void Engine<F>::check_envelope(Envelope envelope, bool wildcards_allowed) const {
  const Rank lowest = wildcards_allowed ? -1 : 0;
  static_assert(any_source == -1 && any_tag == -1);
  if (envelope.peer < lowest || envelope.peer >= size_ || envelope.tag < lowest) [[unlikely]]
    reject_envelope(envelope);
}

template <Fabric F>
void Engine<F>::reject_envelope(Envelope envelope) const {
  throw RunError{"rank " + std::to_string(rank_) + " names rank " + std::to_string(envelope.peer) +
                 " and tag " + std::to_string(envelope.tag) + ", but ranks run from 0 to " +
                 std::to_string(size_ - 1) + " and tags from 0"};
}

template <Fabric F>
inline RequestState& Engine<F>::new_request(RequestState::Kind kind, Stage stage, Envelope envelope,
                                            Bytes buffer) {
  fabric_.charge(Work::request, 1);
  RequestState& request = requests_.take();
  POLLAB_INVARIANT(request.stage == Stage::free && !request.cancelling && !request.expecting);
  POLLAB_INVARIANT(request.registration == nullptr && request.parent == nullptr);
  request.kind = kind;
  request.stage = stage;
  request.flags = 0;
  request.detached = false;
  // Member by member, or it would pass through the stack.
  request.envelope.peer = envelope.peer;
  request.envelope.tag = envelope.tag;
  request.envelope.context = envelope.context;
  request.buffer = buffer;
  request.status = {};
  return request;
}

template <Fabric F>
inline void Engine<F>::finish(RequestState& request) {
  POLLAB_INVARIANT(request.stage != Stage::free);
  request.stage = Stage::done;
  settle_for(request);
  if (request.registration != nullptr) [[unlikely]]
    release_registration(request);
  announce_if_complete(request);
}

template <Fabric F>
inline void Engine<F>::announce_if_complete(RequestState& request) {
  if (!request.is_complete()) return;
  ++completed_requests_;
  if (request.parent != nullptr || request.detached) [[unlikely]]
    hand_on(request);
}

template <Fabric F>
void Engine<F>::hand_on(RequestState& request) {
  if (request.parent != nullptr) defer(ready_operations_, std::exchange(request.parent, nullptr));
  if (request.detached) {
    POLLAB_INVARIANT(request.kind == RequestState::Kind::receive || detached_sends_ > 0);
    if (request.kind != RequestState::Kind::receive) --detached_sends_;
    release(&request);
  }
}

template <Fabric F>
std::optional<Status> Engine<F>::status(Request request) {
  if (!request->is_complete()) return std::nullopt;
  return request->status;
}

template <Fabric F>
Status Engine<F>::release(Request request) {
  if (!request->is_complete()) reject_release();
  request->stage = Stage::free;
  requests_.give_back(*request);
  // Member by member: one wide load would have to wait for the narrow stores that filled it.
  const Status& status = request->status;
  return {status.source, status.tag, status.bytes, status.outcome};
}

template <Fabric F>
void Engine<F>::reject_release() const {
  throw RunError{"rank " + std::to_string(rank_) + " released a request that was not complete"};
}

template <Fabric F>
void Engine<F>::detach(Request request) {
  if (request->is_complete()) {
    release(request);
    return;
  }
  request->detached = true;
  if (request->kind != RequestState::Kind::receive) ++detached_sends_;
}

template <Fabric F>
Request Engine<F>::start(std::unique_ptr<Operation> operation) {
  RequestState& request = new_request(RequestState::Kind::operation, Stage::transferring, {}, {});
  request.operation = std::move(operation);
  defer(ready_operations_, &request);
  run_deferred();
  note_return();
  return &request;
}

template <Fabric F>
void Engine<F>::advance_operation(RequestState& request) {
  mark_awaited({&request.child, 1}, false);
  allow_late_copies(false);
  do {
    request.child = nullptr;  // The operation is about to release it.
    request.child = request.operation->advance(*this);
  } while (request.child != nullptr && request.child->is_complete());
  allow_late_copies(!blocked_on_.empty());

  if (request.child == nullptr) {
    request.operation.reset();
    finish(request);
    return;
  }
  request.child->parent = &request;
  mark_awaited({&request.child, 1}, request.awaited);
}

template <Fabric F>
inline void Engine<F>::run_deferred() {
  if (has_deferred_) [[unlikely]]
    empty_deferred_lists();
}

template <Fabric F>
void Engine<F>::empty_deferred_lists() {
  if (std::exchange(running_deferred_, true)) return;
  while (std::exchange(has_deferred_, false)) {
    close_rings();
    // By index, because either list may grow meanwhile.
    for (std::size_t next = 0; next < notes_.size(); ++next) {
      const Addressed note = notes_[next];
      submit(peers_[note.peer], note.outgoing);
    }
    notes_.clear();
    for (std::size_t next = 0; next < ready_operations_.size(); ++next)
      advance_operation(*ready_operations_[next]);
    ready_operations_.clear();
  }
  running_deferred_ = false;
}

}  // namespace pollab
