// Sends, receives and probes.
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {
namespace {

/// One direction's arguments, as the program gave them.
struct Side {
  const void* buffer;
  int count;
  MPI_Datatype type;
  int peer;
  int tag;

  [[nodiscard]] Transfer checked(Process& process, const Communicator& comm, Mode mode) const {
    // A buffer that nothing is sent from may be anything.
    return {mode, process.data(buffer, peer == MPI_PROC_NULL ? std::min(count, 0) : count, type),
            address(comm, peer, tag, mode == Mode::receive)};
  }
};

int one_way(const Form& form, Mode mode, const Side& side, MPI_Comm comm) {
  const auto start = [&](Process& process, Activity& activity) {
    activity.comm = &process.communicator(comm);
    activity.start(process, side.checked(process, *activity.comm, mode));
  };
  return run_body(
      comm, [&](Process& process) { form.carry_out(process, start); }, form.name);
}

int both_ways(const Form& form, const Side& send, const Side& receive, MPI_Comm comm) {
  return form.run(comm, [&](Process& process, Activity& activity) {
    activity.comm = &process.communicator(comm);
    activity.start_both(process, send.checked(process, *activity.comm, Mode::send),
                        receive.checked(process, *activity.comm, Mode::receive),
                        send.buffer == receive.buffer);
  });
}

int persistent(const Form& form, Mode mode, const Side& side, MPI_Comm comm) {
  return form.run(comm, [&](Process& process, Activity& activity) {
    activity.comm = &process.communicator(comm);
    activity.recipe = std::make_unique<Recipe>(
        Recipe{side.checked(process, *activity.comm, mode), process.type(side.type)});
  });
}

void start_persistent(Process& process, MPI_Request handle) {
  Activity& activity = process.requests.at(handle);
  if (!activity.recipe || activity.kind != Activity::Kind::inactive)
    fail(MPI_ERR_REQUEST, "only an inactive persistent request can be started");
  activity.start(process, activity.recipe->transfer);
}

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
  return form.run(MPI_COMM_NULL, [&](Process& process, Activity& activity) {
    activity.kind = Activity::Kind::receive;
    if (required(handle) == MPI_MESSAGE_NO_PROC) {
      *handle = MPI_MESSAGE_NULL;
      return;
    }
    const ClaimedMessage& claimed = process.messages.at(*handle);
    activity.comm = claimed.comm;
    activity.request = process.endpoint->irecv(
        activity.staging.output(process.data(buffer, count, type)), claimed.message);
    process.messages.remove(*handle);
  });
}

}  // namespace

extern "C" {

[[gnu::flatten]] int PMPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag,
                               MPI_Comm comm) {
  return one_way(blocking(), Mode::send, {data, count, type, to, tag}, comm);
}

int PMPI_Ssend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return one_way(blocking(), Mode::synchronous_send, {data, count, type, to, tag}, comm);
}

int PMPI_Bsend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return one_way(blocking(), Mode::buffered_send, {data, count, type, to, tag}, comm);
}

int PMPI_Rsend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return one_way(blocking(), Mode::send, {data, count, type, to, tag}, comm);
}

[[gnu::flatten]] int PMPI_Recv(void* buffer, int count, MPI_Datatype type, int from, int tag,
                               MPI_Comm comm, MPI_Status* status) {
  return one_way(blocking(status), Mode::receive, {buffer, count, type, from, tag}, comm);
}

[[gnu::flatten]] int PMPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag,
                                MPI_Comm comm, MPI_Request* request) {
  return one_way(non_blocking(request), Mode::send, {data, count, type, to, tag}, comm);
}

int PMPI_Issend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                MPI_Request* request) {
  return one_way(non_blocking(request), Mode::synchronous_send, {data, count, type, to, tag}, comm);
}

int PMPI_Ibsend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                MPI_Request* request) {
  return one_way(non_blocking(request), Mode::buffered_send, {data, count, type, to, tag}, comm);
}

int PMPI_Irsend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                MPI_Request* request) {
  return one_way(non_blocking(request), Mode::send, {data, count, type, to, tag}, comm);
}

[[gnu::flatten]] int PMPI_Irecv(void* buffer, int count, MPI_Datatype type, int from, int tag,
                                MPI_Comm comm, MPI_Request* request) {
  return one_way(non_blocking(request), Mode::receive, {buffer, count, type, from, tag}, comm);
}

int PMPI_Sendrecv(const void* data, int send_count, MPI_Datatype send_type, int to, int send_tag,
                  void* buffer, int receive_count, MPI_Datatype receive_type, int from,
                  int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return both_ways(blocking(status), {data, send_count, send_type, to, send_tag},
                   {buffer, receive_count, receive_type, from, receive_tag}, comm);
}

int PMPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int to, int send_tag,
                          int from, int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return both_ways(blocking(status), {buffer, count, type, to, send_tag},
                   {buffer, count, type, from, receive_tag}, comm);
}

int PMPI_Isendrecv(const void* data, int send_count, MPI_Datatype send_type, int to, int send_tag,
                   void* buffer, int receive_count, MPI_Datatype receive_type, int from,
                   int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return both_ways(non_blocking(request), {data, send_count, send_type, to, send_tag},
                   {buffer, receive_count, receive_type, from, receive_tag}, comm);
}

int PMPI_Isendrecv_replace(void* buffer, int count, MPI_Datatype type, int to, int send_tag,
                           int from, int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return both_ways(non_blocking(request), {buffer, count, type, to, send_tag},
                   {buffer, count, type, from, receive_tag}, comm);
}

int PMPI_Send_init(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return persistent(non_blocking(request), Mode::send, {data, count, type, to, tag}, comm);
}

int PMPI_Ssend_init(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                    MPI_Request* request) {
  return persistent(non_blocking(request), Mode::synchronous_send, {data, count, type, to, tag},
                    comm);
}

int PMPI_Bsend_init(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                    MPI_Request* request) {
  return persistent(non_blocking(request), Mode::buffered_send, {data, count, type, to, tag}, comm);
}

int PMPI_Rsend_init(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                    MPI_Request* request) {
  return persistent(non_blocking(request), Mode::send, {data, count, type, to, tag}, comm);
}

int PMPI_Recv_init(void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return persistent(non_blocking(request), Mode::receive, {buffer, count, type, from, tag}, comm);
}

int PMPI_Start(MPI_Request* request) {
  return call([&](Process& process) { start_persistent(process, required(request)); });
}

int PMPI_Startall(int count, MPI_Request requests[]) {
  return call([&](Process& process) {
    for (const MPI_Request request : required(requests, count)) start_persistent(process, request);
  });
}

int PMPI_Buffer_attach(void* buffer, int size) {
  return call([&](Process& process) {
    process.send_buffer.attach(required(static_cast<std::byte*>(buffer), size));
  });
}

int PMPI_Buffer_detach(void* address, int* size) {
  return call([&](Process& process) {
    const Bytes memory = process.send_buffer.detach(*process.endpoint);
    required(static_cast<void**>(address)) = memory.data();
    required(size) = static_cast<int>(memory.size());
  });
}

int PMPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return call(comm, [&](Process& process) {
    find_message(process, Patience::wait, from, tag, comm, nullptr, status);
  });
}

int PMPI_Iprobe(int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return call(comm, [&](Process& process) {
    required(flag) = find_message(process, Patience::look_once, from, tag, comm, nullptr, status);
  });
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
