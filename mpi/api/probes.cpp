// Looking for a message, and receiving one that a matching probe has claimed.
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {
namespace {

enum class Patience : std::uint8_t { wait, look_once };

/// With `claimed`, takes the message that it finds out of the queue.
bool find_message(Process& process, Patience patience, int from, int tag, MPI_Comm handle,
                  MPI_Message* claimed, MPI_Status* status) {
  Communicator& comm = process.communicator(handle);
  const Envelope envelope = address(comm, from, tag, true);
  if (envelope.peer == Transfer::nobody) {
    if (claimed != nullptr) *claimed = MPI_MESSAGE_NO_PROC;
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG);
    return true;
  }
  Message message = nullptr;
  Message* claim = claimed != nullptr ? &message : nullptr;
  const std::optional<Status> found = patience == Patience::wait
                                          ? process.endpoint->probe(envelope, claim)
                                          : process.endpoint->iprobe(envelope, claim);
  if (claimed != nullptr)
    *claimed = found ? process.messages.add({message, &comm}) : MPI_MESSAGE_NULL;
  if (found) set_status(status, comm.peers().find(found->source), found->tag, found->bytes);
  return found.has_value();
}

int receive_claimed(const Form& form, void* buffer, int count, MPI_Datatype type,
                    MPI_Message* handle) {
  return form.run(MPI_COMM_NULL, [&](Process& process, PendingCall& pending) {
    pending.kind = PendingCall::Kind::receive;
    if (required(handle) == MPI_MESSAGE_NO_PROC) {
      *handle = MPI_MESSAGE_NULL;
      return;
    }
    const ClaimedMessage& claimed = process.messages.at(*handle);
    pending.comm = claimed.comm;
    pending.request = process.endpoint->imrecv(
        pending.staging.output(*process.endpoint, process.data(buffer, count, type)),
        claimed.message);
    process.messages.remove(*handle);
  });
}

}  // namespace

extern "C" {

int PMPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return call(comm, [&](Process& process) {
    find_message(process, Patience::wait, from, tag, comm, nullptr, status);
  });
}

[[gnu::flatten]] int PMPI_Iprobe(int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  const auto body = [&](Process& process) {
    required(flag) = find_message(process, Patience::look_once, from, tag, comm, nullptr, status);
  };
  return run_body(comm, body, __func__);
}

int PMPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  return call(comm, [&](Process& process) {
    find_message(process, Patience::wait, from, tag, comm, &required(message), status);
  });
}

int PMPI_Improbe(int from, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
                 MPI_Status* status) {
  return call(comm, [&](Process& process) {
    required(flag) =
        find_message(process, Patience::look_once, from, tag, comm, &required(message), status);
  });
}

int PMPI_Mrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message,
               MPI_Status* status) {
  return receive_claimed(blocking(status), buffer, count, type, message);
}

int PMPI_Imrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message,
                MPI_Request* request) {
  return receive_claimed(non_blocking(request), buffer, count, type, message);
}

}  // extern "C"
}  // namespace pollab::mpi
