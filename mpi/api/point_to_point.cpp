// Sends and receives.
#include <climits>

#include "pollab/mpi/library/call.hpp"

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

  /// The size of its items, if it is an array of a basic type with a real peer. Most are, and go to
  /// the engine as they stand. Otherwise zero.
  [[nodiscard]] std::size_t plain_item_bytes() const {
    // Without the bit that marks a pair, which is then not found.
    const PredefinedType& entry = predefined_types[predefined_index(type & INT_MAX)];
    if (entry.handle != type || count < 0) [[unlikely]]
      return 0;
    if (peer == MPI_PROC_NULL || buffer == nullptr || buffer == MPI_IN_PLACE) [[unlikely]]
      return 0;
    return entry.basic_bytes;
  }
  [[nodiscard]] Bytes memory(std::size_t item_bytes) const {
    return {static_cast<std::byte*>(const_cast<void*>(buffer)),
            static_cast<std::size_t>(count) * item_bytes};
  }
};

[[gnu::noinline]] int one_way(const Form& form, Mode mode, const Side& side, MPI_Comm comm) {
  return form.run(comm, [&](Process& process, PendingCall& pending) {
    pending.comm = &process.communicator(comm);
    pending.start(process, side.checked(process, *pending.comm, mode));
  });
}

void report_plain(Process& process, const Communicator& comm, const Status& received,
                  MPI_Status* status) {
  process.note_completion();
  if (report_receive(comm, received, status) != MPI_SUCCESS)
    fail(MPI_ERR_TRUNCATE, truncation_detail);
}

void carry_out_plain(Process& process, Mode mode, Bytes memory, Envelope envelope,
                     const Communicator& comm, MPI_Status* status) {
  if (mode == Mode::receive)
    return report_plain(process, comm, process.endpoint->recv(memory, envelope), status);
  process.endpoint->send(memory, envelope);
  process.note_completion();
}

MPI_Request start_plain(Process& process, Mode mode, Bytes memory, Envelope envelope,
                        Communicator& comm) {
  const Request request = mode == Mode::send ? process.endpoint->isend(memory, envelope)
                                             : process.endpoint->irecv(memory, envelope);
  return process.requests.add_with([&](PendingCall& pending) {
    pending.plain = true;
    pending.kind = mode == Mode::send ? PendingCall::Kind::send : PendingCall::Kind::receive;
    pending.request = request;
    // It is null, so there is nothing to release.
    std::construct_at(&pending.comm, &comm);
  });
}

/// A standard send or a receive. Each of its four callers compiles to one function.
int common_way(const Form& form, Mode mode, const Side& side, MPI_Comm handle) {
  const std::size_t item_bytes = side.plain_item_bytes();
  // The rare way gets copies, so that the originals can live in registers.
  if (item_bytes == 0) [[unlikely]]
    return one_way(Form{form}, mode, Side{side}, handle);
  const Bytes memory = side.memory(item_bytes);
  const auto body = [&](Process& process) {
    if (!form.blocking) required(form.request) = MPI_REQUEST_NULL;
    Communicator& comm = process.communicator(handle);
    const Envelope envelope = address(comm, side.peer, side.tag, mode == Mode::receive);
    if (form.blocking) return carry_out_plain(process, mode, memory, envelope, comm, form.status);
    *form.request = start_plain(process, mode, memory, envelope, comm);
  };
  return run_body(handle, body, form.name);
}

[[gnu::noinline]] int both_ways(const Form& form, const Side& send, const Side& receive,
                                MPI_Comm comm) {
  return form.run(comm, [&](Process& process, PendingCall& pending) {
    pending.comm = &process.communicator(comm);
    const Transfer out = send.checked(process, *pending.comm, Mode::send);
    const Transfer in = receive.checked(process, *pending.comm, Mode::receive);
    pending.start_both(process, out, in, send.buffer == receive.buffer);
  });
}

/// The same for a blocking call, whose sides are most often both plain.
int exchange(const Form& form, const Side& send, const Side& receive, MPI_Comm handle) {
  const std::size_t sent_item_bytes = send.plain_item_bytes();
  const std::size_t received_item_bytes = receive.plain_item_bytes();
  if (sent_item_bytes == 0 || received_item_bytes == 0 || send.buffer == receive.buffer)
      [[unlikely]]
    return both_ways(Form{form}, Side{send}, Side{receive}, handle);
  const auto body = [&](Process& process) {
    const Communicator& comm = process.communicator(handle);
    const Envelope to = address(comm, send.peer, send.tag, false);
    const Envelope from = address(comm, receive.peer, receive.tag, true);
    Endpoint& endpoint = *process.endpoint;
    const Request both[] = {endpoint.irecv(receive.memory(received_item_bytes), from),
                            endpoint.isend(send.memory(sent_item_bytes), to)};
    endpoint.wait_all(both);
    endpoint.release(both[1]);
    report_plain(process, comm, endpoint.release(both[0]), form.status);
  };
  return run_body(handle, body, form.name);
}

int persistent(const Form& form, Mode mode, const Side& side, MPI_Comm comm) {
  return form.run(comm, [&](Process& process, PendingCall& pending) {
    pending.comm = &process.communicator(comm);
    pending.recipe = std::make_unique<Recipe>(
        Recipe{side.checked(process, *pending.comm, mode), process.type(side.type)});
  });
}

void start_persistent(Process& process, MPI_Request handle) {
  PendingCall& pending = process.requests.at(handle);
  if (!pending.recipe || pending.kind != PendingCall::Kind::inactive)
    fail(MPI_ERR_REQUEST, "only an inactive persistent request can be started");
  pending.start(process, pending.recipe->transfer);
}

}  // namespace

extern "C" {

[[gnu::flatten]] int PMPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag,
                               MPI_Comm comm) {
  return common_way(blocking(), Mode::send, {data, count, type, to, tag}, comm);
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
  return common_way(blocking(status), Mode::receive, {buffer, count, type, from, tag}, comm);
}

[[gnu::flatten]] int PMPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag,
                                MPI_Comm comm, MPI_Request* request) {
  return common_way(non_blocking(request), Mode::send, {data, count, type, to, tag}, comm);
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
  return common_way(non_blocking(request), Mode::receive, {buffer, count, type, from, tag}, comm);
}

[[gnu::flatten]] int PMPI_Sendrecv(const void* data, int send_count, MPI_Datatype send_type, int to,
                                   int send_tag, void* buffer, int receive_count,
                                   MPI_Datatype receive_type, int from, int receive_tag,
                                   MPI_Comm comm, MPI_Status* status) {
  return exchange(blocking(status), {data, send_count, send_type, to, send_tag},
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

}  // extern "C"
}  // namespace pollab::mpi
