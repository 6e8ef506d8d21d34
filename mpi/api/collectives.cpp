// The collectives that only move data. Each body serves the blocking and the non-blocking form.
#include "pollab/mpi/library/between_groups.hpp"

namespace pollab::mpi {
namespace {

void check_own_block(std::size_t sent_bytes, std::size_t received_bytes) {
  if (sent_bytes != received_bytes)
    fail(MPI_ERR_TRUNCATE, "the rank sends itself {} bytes and expects {}", sent_bytes,
         received_bytes);
}

/// The standard asks for equal sizes everywhere, but programs give more room than they need.
void check_room(std::size_t sent_bytes, std::size_t room_bytes) {
  check_own_block(sent_bytes, std::min(sent_bytes, room_bytes));
}

/// The caller's contribution to a gather, whose place in the result is `slot`.
ConstBytes contribution(CollectiveCall& call, const Buffer& send, ConstBytes slot) {
  if (send.in_place()) return slot;
  const ConstBytes own = call.input(send.one(call));
  check_room(own.size(), slot.size());
  return own;
}

/// Where the root of a scatter keeps its own block, which is `slot` of the input.
Bytes share(CollectiveCall& call, const Buffer& receive, ConstBytes slot) {
  if (receive.in_place()) return {const_cast<std::byte*>(slot.data()), slot.size()};
  const Bytes own = call.roomy_output(receive.one(call));
  check_room(slot.size(), own.size());
  return own;
}

template <class Span>
Span own_slot(const CollectiveCall& call, Span all) {
  const algorithms::Partition partition{all.size() / static_cast<std::size_t>(call.size())};
  return partition.blocks(all, call.comm.self, call.comm.self + 1);
}

int do_barrier(const Form& form, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) { call.start(collectives::barrier); });
}

int do_broadcast(const Form& form, Buffer buffer, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::broadcast(call, buffer, root);
    if (!call.is_root(root))
      return call.start(collectives::broadcast, call.output(buffer.one(call)), root);
    // The root's memory is only read.
    const ConstBytes data = call.input(buffer.one(call));
    call.start(collectives::broadcast, Bytes{const_cast<std::byte*>(data.data()), data.size()},
               root);
  });
}

int do_gather(const Form& form, Buffer send, Buffer receive, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::gather(call, send, receive, root);
    if (!call.is_root(root))
      return call.start_gauged(algorithms::gather, call.input(send.one(call)), Bytes{}, root);
    if (send.in_place())
      return call.start_gauged(algorithms::gather_in_place, call.output(receive.all(call), true));
    const Bytes all = call.roomy_output(receive.all(call));
    call.start_gauged(algorithms::gather, contribution(call, send, own_slot(call, all)), all, root);
  });
}

int do_gatherv(const Form& form, Buffer send, Blocks receive, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::gather(call, send, receive, root);
    if (!call.is_root(root)) {
      return call.start(algorithms::gather_directly, call.input(send.one(call)),
                        std::vector<Bytes>{}, root);
    }
    std::vector<Bytes> blocks =
        receive.each(call, [&](const Data& block) { return call.roomy_output(block); });
    const ConstBytes own = send.in_place()
                               ? call.input(receive.of(call, root))
                               : contribution(call, send, blocks[static_cast<std::size_t>(root)]);
    call.start(algorithms::gather_directly, own, std::move(blocks), root);
  });
}

int do_scatter(const Form& form, Buffer send, Buffer receive, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::scatter(call, send, receive, root);
    if (!call.is_root(root))
      return call.start_gauged(algorithms::scatter, ConstBytes{},
                               call.roomy_output(receive.one(call)), root);
    const ConstBytes all = call.input(send.all(call));
    call.start_gauged(algorithms::scatter, all, share(call, receive, own_slot(call, all)), root);
  });
}

int do_scatterv(const Form& form, Blocks send, Buffer receive, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::scatter(call, send, receive, root);
    if (!call.is_root(root)) {
      return call.start(algorithms::scatter_directly, std::vector<ConstBytes>{},
                        call.roomy_output(receive.one(call)), root);
    }
    std::vector<ConstBytes> blocks = send.inputs(call);
    const Bytes own = share(call, receive, blocks[static_cast<std::size_t>(root)]);
    call.start(algorithms::scatter_directly, std::move(blocks), own, root);
  });
}

int do_allgather(const Form& form, Buffer send, Buffer receive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) {
      return between_groups::allgather(call, send, call.output(receive.all(call)),
                                       {receive.one(call).packed_bytes()});
    }
    const Bytes all = call.output(receive.all(call), send.in_place());
    const ConstBytes own = contribution(call, send, own_slot(call, all));
    check_own_block(own.size(), own_slot(call, all).size());
    call.start(algorithms::allgather, own, all, algorithms::Partition{own.size()});
  });
}

int do_allgatherv(const Form& form, Buffer send, Blocks receive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    algorithms::Partition partition;
    const Bytes all = receive.joined_output(call, send.in_place(), partition);
    if (call.comm.remote) return between_groups::allgather(call, send, all, partition);
    const Bytes slot = partition.blocks(all, call.comm.self, call.comm.self + 1);
    const ConstBytes own = contribution(call, send, slot);
    check_own_block(own.size(), slot.size());
    call.start(algorithms::allgather, own, all, std::move(partition));
  });
}

int do_alltoall(const Form& form, Buffer send, Buffer receive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::alltoall(call, send, receive);
    const Bytes result = call.output(receive.all(call), send.in_place());
    const ConstBytes input = send.in_place() ? result : call.input(send.all(call));
    check_own_block(own_slot(call, input).size(), own_slot(call, result).size());
    call.start(collectives::alltoall, input, result);
  });
}

int do_alltoallv(const Form& form, Blocks send, Blocks receive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) return between_groups::alltoall(call, send, receive);
    const auto copy = [&](const Data& block) {
      return call.pending.staging.copy_of(*call.process.endpoint, block);
    };
    std::vector<ConstBytes> out =
        send.address == MPI_IN_PLACE ? receive.each(call, copy) : send.inputs(call);
    std::vector<Bytes> in = receive.outputs(call);
    const auto self = static_cast<std::size_t>(call.comm.self);
    check_own_block(out[self].size(), in[self].size());
    call.start(algorithms::alltoall_directly, std::move(out), std::move(in));
  });
}

}  // namespace

extern "C" {

int PMPI_Barrier(MPI_Comm comm) {
  return do_barrier(blocking(), comm);
}

int PMPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  return do_barrier(non_blocking(request), comm);
}

int PMPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return do_broadcast(blocking(), {buffer, count, type}, root, comm);
}

int PMPI_Ibcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm,
                MPI_Request* request) {
  return do_broadcast(non_blocking(request), {buffer, count, type}, root, comm);
}

int PMPI_Gather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return do_gather(blocking(), {data, send_count, send_type}, {buffer, receive_count, receive_type},
                   root, comm);
}

int PMPI_Igather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                 int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                 MPI_Request* request) {
  return do_gather(non_blocking(request), {data, send_count, send_type},
                   {buffer, receive_count, receive_type}, root, comm);
}

int PMPI_Gatherv(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                 const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type,
                 int root, MPI_Comm comm) {
  return do_gatherv(blocking(), {data, send_count, send_type},
                    {buffer, receive_counts, receive_offsets, receive_type}, root, comm);
}

int PMPI_Igatherv(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                  const int receive_counts[], const int receive_offsets[],
                  MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
  return do_gatherv(non_blocking(request), {data, send_count, send_type},
                    {buffer, receive_counts, receive_offsets, receive_type}, root, comm);
}

int PMPI_Scatter(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                 int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return do_scatter(blocking(), {data, send_count, send_type},
                    {buffer, receive_count, receive_type}, root, comm);
}

int PMPI_Iscatter(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                  int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                  MPI_Request* request) {
  return do_scatter(non_blocking(request), {data, send_count, send_type},
                    {buffer, receive_count, receive_type}, root, comm);
}

int PMPI_Scatterv(const void* data, const int send_counts[], const int send_offsets[],
                  MPI_Datatype send_type, void* buffer, int receive_count,
                  MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return do_scatterv(blocking(), {data, send_counts, send_offsets, send_type},
                     {buffer, receive_count, receive_type}, root, comm);
}

int PMPI_Iscatterv(const void* data, const int send_counts[], const int send_offsets[],
                   MPI_Datatype send_type, void* buffer, int receive_count,
                   MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
  return do_scatterv(non_blocking(request), {data, send_counts, send_offsets, send_type},
                     {buffer, receive_count, receive_type}, root, comm);
}

int PMPI_Allgather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                   int receive_count, MPI_Datatype receive_type, MPI_Comm comm) {
  return do_allgather(blocking(), {data, send_count, send_type},
                      {buffer, receive_count, receive_type}, comm);
}

int PMPI_Iallgather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                    int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                    MPI_Request* request) {
  return do_allgather(non_blocking(request), {data, send_count, send_type},
                      {buffer, receive_count, receive_type}, comm);
}

int PMPI_Allgatherv(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                    const int receive_counts[], const int receive_offsets[],
                    MPI_Datatype receive_type, MPI_Comm comm) {
  return do_allgatherv(blocking(), {data, send_count, send_type},
                       {buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Iallgatherv(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                     const int receive_counts[], const int receive_offsets[],
                     MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
  return do_allgatherv(non_blocking(request), {data, send_count, send_type},
                       {buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Alltoall(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                  int receive_count, MPI_Datatype receive_type, MPI_Comm comm) {
  return do_alltoall(blocking(), {data, send_count, send_type},
                     {buffer, receive_count, receive_type}, comm);
}

int PMPI_Ialltoall(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                   int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                   MPI_Request* request) {
  return do_alltoall(non_blocking(request), {data, send_count, send_type},
                     {buffer, receive_count, receive_type}, comm);
}

int PMPI_Alltoallv(const void* data, const int send_counts[], const int send_offsets[],
                   MPI_Datatype send_type, void* buffer, const int receive_counts[],
                   const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm) {
  return do_alltoallv(blocking(), {data, send_counts, send_offsets, send_type},
                      {buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Ialltoallv(const void* data, const int send_counts[], const int send_offsets[],
                    MPI_Datatype send_type, void* buffer, const int receive_counts[],
                    const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                    MPI_Request* request) {
  return do_alltoallv(non_blocking(request), {data, send_counts, send_offsets, send_type},
                      {buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Alltoallw(const void* data, const int send_counts[], const int send_offsets[],
                   const MPI_Datatype send_types[], void* buffer, const int receive_counts[],
                   const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm) {
  return do_alltoallv(blocking(), {data, send_counts, send_offsets, MPI_DATATYPE_NULL, send_types},
                      {buffer, receive_counts, receive_offsets, MPI_DATATYPE_NULL, receive_types},
                      comm);
}

int PMPI_Ialltoallw(const void* data, const int send_counts[], const int send_offsets[],
                    const MPI_Datatype send_types[], void* buffer, const int receive_counts[],
                    const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm,
                    MPI_Request* request) {
  return do_alltoallv(
      non_blocking(request), {data, send_counts, send_offsets, MPI_DATATYPE_NULL, send_types},
      {buffer, receive_counts, receive_offsets, MPI_DATATYPE_NULL, receive_types}, comm);
}

}  // extern "C"
}  // namespace pollab::mpi
