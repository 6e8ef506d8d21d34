// The parts of a PendingCall that every message passes through. They are in a header so that the
// commonest calls compile to one function each.
#pragma once

#include <utility>

#include "pollab/engine/request.hpp"
#include "pollab/mpi/library/process.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {

/// Checks a peer and a tag, and puts them in the engine's terms.
inline Envelope address(const Communicator& comm, int peer, int tag, bool wildcards_allowed) {
  static_assert(MPI_ANY_TAG == any_tag);
  if (tag < 0 && !(wildcards_allowed && tag == MPI_ANY_TAG))
    fail(MPI_ERR_TAG, "the tag {} is negative", tag);
  const Members& peers = comm.peers();
  if (peers.is_own_number(peer)) [[likely]]
    return {peer, tag, comm.context};
  if (peer >= 0 && peer < peers.size()) return {peers[peer], tag, comm.context};
  if (peer == MPI_PROC_NULL) return {Transfer::nobody};
  if (peer == MPI_ANY_SOURCE && wildcards_allowed) return {any_source, tag, comm.context};
  fail(MPI_ERR_RANK, "there is no rank {} in a communicator of {}", peer, peers.size());
}

/// Fills in the status of a receive that was not cancelled, and returns its error code.
inline int report_receive(const Communicator& comm, const Status& outcome, MPI_Status* status) {
  if (!is_ignored(status))
    set_status(status, comm.peers().find(outcome.source), outcome.tag, outcome.bytes);
  return outcome.outcome == Status::Outcome::truncated ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

inline void PendingCall::start(Process& process, const Transfer& transfer) {
  Endpoint& endpoint = *process.endpoint;
  const bool has_peer = transfer.envelope.peer != Transfer::nobody;
  if (transfer.mode == Mode::receive) {
    if (has_peer)
      request = endpoint.irecv(staging.output(endpoint, transfer.data), transfer.envelope);
    kind = Kind::receive;
  } else if (transfer.mode == Mode::buffered_send && has_peer) {
    request = process.send_buffer.send(endpoint, Data{transfer.data}, transfer.envelope);
    kind = Kind::buffered_send;
  } else {
    if (has_peer) {
      request = endpoint.isend(staging.input(endpoint, transfer.data), transfer.envelope,
                               {.synchronous = transfer.mode == Mode::synchronous_send});
    }
    kind = Kind::send;
  }
}

inline void PendingCall::list_awaited(std::vector<Request>& awaited) const {
  if (request != nullptr && !needs_no_wait()) awaited.push_back(request);
  if (companion != nullptr) awaited.push_back(companion);
}

inline int PendingCall::report(Endpoint& endpoint, const Status& outcome, MPI_Status* status) {
  const bool cancelled = outcome.outcome == Status::Outcome::cancelled;
  if (kind == Kind::receive && !cancelled) {
    staging.finish(endpoint, outcome.bytes);
    return report_receive(*comm, outcome, status);
  }
  if (cancelled) staging.finish(endpoint, 0);
  staging.finish(endpoint);
  set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, cancelled);
  return MPI_SUCCESS;
}

inline int PendingCall::conclude(Process& process, MPI_Status* status) {
  Endpoint& endpoint = *process.endpoint;
  if (companion != nullptr) endpoint.release(std::exchange(companion, nullptr));
  const bool is_ordinary =
      request != nullptr && kind != Kind::buffered_send && kind != Kind::one_sided;
  int code =
      is_ordinary ? report(endpoint, endpoint.release(request), status) : inspect(process, status);
  if (kind == Kind::buffered_send) process.send_buffer.hand_over(endpoint, request);
  if (generalized) {
    const int released = generalized->run_release(process);
    if (code == MPI_SUCCESS) code = released;
  }
  request = nullptr;
  kind = Kind::inactive;
  cancelling = false;
  process.note_completion();
  return code;
}

inline bool PendingCall::report_success(MPI_Status* status) const {
  const Status& outcome = request->status;
  if (outcome.outcome != Status::Outcome::ok) return false;
  if (status == nullptr) [[unlikely]]
    return true;
  if (kind == Kind::receive) [[likely]] {
    fill_status(*status, comm->peers().find(outcome.source), outcome.tag, outcome.bytes);
  } else {
    fill_status(*status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  }
  return true;
}

inline void PendingCall::clear_plain() {
  kind = Kind::inactive;
  plain = false;
  request = nullptr;
  comm.reset();
}

inline void PendingCall::finish(Process& process, MPI_Status* status) {
  if (companion != nullptr) {
    const Request both[] = {request, companion};
    process.endpoint->wait_all(both);
  } else if (kind != Kind::buffered_send) {
    process.endpoint->wait_all({&request, 1});
  }
  if (const int code = conclude(process, status); code != MPI_SUCCESS) throw error(code);
}

}  // namespace pollab::mpi
