// Freeing and cancelling requests, and those that the program completes itself.
#include <mpi_hooks.h>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

void free_generalized(Process& process, MPI_Request& handle) {
  PendingCall& pending = process.requests.at(handle);
  const int code = pending.generalized->run_release(process);
  const Error error = pending.error(code);
  process.requests.remove(handle);
  if (code != MPI_SUCCESS) throw Error{error};
}

void free_request(Process& process, MPI_Request& handle) {
  PendingCall& pending = process.requests.at(handle);
  if (pending.awaits_program()) {
    pending.generalized->freed = true;
    handle = MPI_REQUEST_NULL;
    return;
  }
  if (pending.generalized) return free_generalized(process, handle);
  if (pending.kind == PendingCall::Kind::collective)
    fail(MPI_ERR_REQUEST, "a collective's request has to be completed");

  if (pending.kind == PendingCall::Kind::buffered_send) {
    pending.conclude(process, MPI_STATUS_IGNORE);
  } else if (!pending.staging.empty()) {
    process.orphans.push_back(std::move(pending));
    process.conclude_orphans();
  } else if (!pending.access) {
    for (const Request request : {pending.request, pending.companion}) {
      if (request != nullptr) process.endpoint->detach(request);
    }
  }
  process.requests.remove(handle);
}

}  // namespace

extern "C" {

int PMPI_Request_free(MPI_Request* request) {
  return call([&](Process& process) { free_request(process, required(request)); });
}

int PMPI_Cancel(MPI_Request* request) {
  return call([&](Process& process) {
    process.tested = {};  // A send that was complete may now wait for an answer.
    process.requests.at(required(request)).cancel(process);
  });
}

int PMPI_Grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* release,
                        MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request) {
  return call([&](Process& process) {
    required(request) = process.requests.add(
        {.kind = PendingCall::Kind::generalized,
         .generalized = std::make_unique<Generalized>(
             Generalized{&required(query), &required(release), &required(cancel), state})});
  });
}

int PMPI_Grequest_complete(MPI_Request request) {
  return call([&](Process& process) {
    Generalized* generalized = process.requests.at(request).generalized.get();
    if (generalized == nullptr) fail(MPI_ERR_REQUEST, "it is not a generalized request");
    generalized->complete = true;
    if (process.threads != nullptr) process.threads->alert();
    if (generalized->freed) free_generalized(process, request);
  });
}

void MPII_Grequest_set_lang_f77(MPI_Request request) {
  call([&](Process& process) {
    const PendingCall* pending = process.requests.find(request);
    if (pending != nullptr && pending->generalized) pending->generalized->is_fortran = true;
  });
}

}  // extern "C"
}  // namespace pollab::mpi
