#include "pollab/mpi/library/pending_call.hpp"

#include "pollab/mpi/library/message_path.hpp"
#include "pollab/mpi/window/access.hpp"

namespace pollab::mpi {
namespace {

template <class Function, class... Arguments>
int run_subroutine(Process& process, Function* function, Arguments*... arguments) {
  int code = MPI_SUCCESS;
  const auto untyped = reinterpret_cast<void (*)()>(function);
  process.call_back(reinterpret_cast<void (*)(Arguments * ..., int*)>(untyped), arguments...,
                    &code);
  return code;
}

}  // namespace

int Generalized::run_query(Process& process, MPI_Status* status) const {
  return is_fortran ? run_subroutine(process, query, state, status)
                    : process.call_back(query, state, status);
}

int Generalized::run_release(Process& process) const {
  return is_fortran ? run_subroutine(process, release, state) : process.call_back(release, state);
}

int Generalized::run_cancel(Process& process) const {
  int is_complete = complete;
  return is_fortran ? run_subroutine(process, cancel, state, &is_complete)
                    : process.call_back(cancel, state, is_complete);
}

void PendingCall::start_both(Process& process, const Transfer& send, const Transfer& receive,
                             bool in_place) {
  if (send.envelope.peer == Transfer::nobody) return start(process, receive);
  Endpoint& endpoint = *process.endpoint;
  const ConstBytes data =
      in_place ? staging.copy_of(endpoint, send.data) : staging.input(endpoint, send.data);
  start(process, receive);
  companion = endpoint.isend(data, send.envelope);
}

void PendingCall::cancel(Process& process) {
  if (kind == Kind::inactive) fail(MPI_ERR_REQUEST, "the request has not been started");
  if (kind == Kind::collective || kind == Kind::one_sided || companion != nullptr)
    fail(MPI_ERR_REQUEST, "only a single send or receive can be cancelled");
  if (generalized) {
    const int code = generalized->run_cancel(process);
    if (code != MPI_SUCCESS) throw error(code);
  } else if (request != nullptr) {
    process.endpoint->cancel(request);
    cancelling = kind == Kind::buffered_send;
  }
}

Request PendingCall::obstacle(Endpoint& endpoint) const {
  if (needs_no_wait()) return nullptr;
  if (request != nullptr && !endpoint.status(request)) return request;
  if (companion != nullptr && !endpoint.status(companion)) return companion;
  return nullptr;
}

int PendingCall::inspect(Process& process, MPI_Status* status) {
  if (generalized) {
    MPI_Status filled{};
    set_empty_status(&filled);
    const int code = generalized->run_query(process, &filled);
    set_status(status, filled.MPI_SOURCE, filled.MPI_TAG,
               static_cast<std::size_t>(bytes_in(filled)), is_cancelled(filled));
    return code;
  }
  Endpoint& endpoint = *process.endpoint;
  if (access) access->deliver();
  if (request != nullptr && !access)
    return report(endpoint, endpoint.status(request).value_or(Status{}), status);
  staging.finish(endpoint);
  set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, file_bytes);
  return MPI_SUCCESS;
}

Error PendingCall::error(int code) const {
  return {
      code,
      std::string{generalized ? "a callback of a generalized request failed" : truncation_detail},
      comm ? comm->handle : MPI_COMM_NULL};
}

}  // namespace pollab::mpi
