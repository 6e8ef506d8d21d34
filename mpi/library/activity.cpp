#include "pollab/mpi/library/activity.hpp"

#include <utility>

#include "pollab/mpi/library/process.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {

Envelope address(const Communicator& comm, int peer, int tag, bool wildcards_allowed) {
  static_assert(MPI_ANY_TAG == any_tag);
  if (tag < 0 && !(wildcards_allowed && tag == MPI_ANY_TAG))
    fail(MPI_ERR_TAG, "the tag {} is negative", tag);
  const Members& peers = comm.peers();
  if (peer >= 0 && peer < peers.size()) return {peers[peer], tag, comm.context};
  if (peer == MPI_PROC_NULL) return {Transfer::nobody};
  if (peer == MPI_ANY_SOURCE && wildcards_allowed) return {any_source, tag, comm.context};
  fail(MPI_ERR_RANK, "there is no rank {} in a communicator of {}", peer, peers.size());
}

void Activity::start(Process& process, const Transfer& transfer) {
  Endpoint& endpoint = *process.endpoint;
  const bool has_peer = transfer.envelope.peer != Transfer::nobody;
  if (transfer.mode == Mode::receive) {
    if (has_peer) request = endpoint.irecv(staging.output(transfer.data), transfer.envelope);
    kind = Kind::receive;
  } else if (transfer.mode == Mode::buffered_send && has_peer) {
    request = process.send_buffer.send(endpoint, transfer.data, transfer.envelope);
    kind = Kind::buffered_send;
  } else {
    if (has_peer) {
      request = endpoint.isend(staging.input(endpoint, transfer.data), transfer.envelope,
                               {.synchronous = transfer.mode == Mode::synchronous_send});
    }
    kind = Kind::send;
  }
}

void Activity::start_both(Process& process, const Transfer& send, const Transfer& receive,
                          bool in_place) {
  if (send.envelope.peer == Transfer::nobody) return start(process, receive);
  Endpoint& endpoint = *process.endpoint;
  const ConstBytes data =
      in_place ? staging.copy_of(endpoint, send.data) : staging.input(endpoint, send.data);
  start(process, receive);
  companion = endpoint.isend(data, send.envelope);
}

void Activity::cancel(Process& process) {
  if (kind == Kind::inactive) fail(MPI_ERR_REQUEST, "the request has not been started");
  if (kind == Kind::collective || companion != nullptr)
    fail(MPI_ERR_REQUEST, "only a single send or receive can be cancelled");
  if (generalized) {
    const int code = process.call_back(generalized->cancel, generalized->state,
                                       static_cast<int>(generalized->complete));
    if (code != MPI_SUCCESS) throw error(code);
  } else if (request != nullptr) {
    process.endpoint->cancel(request);
    // Whether a buffered send was cancelled is known only once its copy is settled.
    if (kind == Kind::buffered_send) process.endpoint->wait_all({&request, 1});
  }
}

Request Activity::obstacle(Endpoint& endpoint) const {
  if (kind == Kind::buffered_send) return nullptr;
  if (request != nullptr && !endpoint.status(request)) return request;
  if (companion != nullptr && !endpoint.status(companion)) return companion;
  return nullptr;
}

void Activity::list_awaited(std::vector<Request>& awaited) const {
  if (awaits_program()) {
    fail(MPI_ERR_REQUEST,
         "this would wait for ever: no other thread may call MPI_Grequest_complete");
  }
  if (request != nullptr && kind != Kind::buffered_send) awaited.push_back(request);
  if (companion != nullptr) awaited.push_back(companion);
}

int Activity::inspect(Process& process, MPI_Status* status) {
  if (generalized) {
    MPI_Status filled{};
    set_empty_status(&filled);
    const int code = process.call_back(generalized->query, generalized->state, &filled);
    set_status(status, filled.MPI_SOURCE, filled.MPI_TAG,
               static_cast<std::size_t>(bytes_in(filled)), is_cancelled(filled));
    return code;
  }
  Endpoint& endpoint = *process.endpoint;
  if (request != nullptr)
    return report(endpoint, endpoint.status(request).value_or(Status{}), status);
  staging.finish(endpoint);
  set_status(status, MPI_PROC_NULL, MPI_ANY_TAG);
  return MPI_SUCCESS;
}

int Activity::report(Endpoint& endpoint, const Status& outcome, MPI_Status* status) {
  const bool cancelled = outcome.outcome == Status::Outcome::cancelled;
  if (kind == Kind::receive && !cancelled) {
    staging.finish(endpoint, outcome.bytes);
    if (!is_ignored(status))
      set_status(status, comm->peers().find(outcome.source), outcome.tag, outcome.bytes);
    return outcome.outcome == Status::Outcome::truncated ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
  }
  if (cancelled) staging.finish(endpoint, 0);
  staging.finish(endpoint);
  set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, cancelled);
  return MPI_SUCCESS;
}

int Activity::conclude(Process& process, MPI_Status* status) {
  Endpoint& endpoint = *process.endpoint;
  if (companion != nullptr) endpoint.release(std::exchange(companion, nullptr));
  const bool is_ordinary = request != nullptr && kind != Kind::buffered_send;
  int code =
      is_ordinary ? report(endpoint, endpoint.release(request), status) : inspect(process, status);
  if (kind == Kind::buffered_send) process.send_buffer.hand_over(endpoint, request);
  if (generalized) {
    const int released = process.call_back(generalized->release, generalized->state);
    if (code == MPI_SUCCESS) code = released;
  }
  request = nullptr;
  kind = Kind::inactive;
  // The program may take this completion as proof that a receive which it freed has its data.
  if (!process.orphans.empty()) process.conclude_orphans();
  return code;
}

void Activity::finish(Process& process, MPI_Status* status) {
  if (kind != Kind::buffered_send) {
    const Request both[] = {request, companion};
    process.endpoint->wait_all({both, companion != nullptr ? 2U : 1U});
  }
  if (const int code = conclude(process, status); code != MPI_SUCCESS) throw error(code);
}

Error Activity::error(int code) const {
  return {code,
          generalized ? "a callback of a generalized request failed"
                      : "the message is longer than the receive's buffer",
          comm ? comm->handle : MPI_COMM_NULL};
}

}  // namespace pollab::mpi
