// Collectives in which a rank talks only to its neighbours in a topology.
#include "pollab/mpi/library/buffers.hpp"

namespace pollab::mpi {
namespace {

struct SameForAll {
  Buffer buffer;

  [[nodiscard]] Data of(const CollectiveCall& call, Rank /*block*/) const {
    return buffer.one(call);
  }
};

Blocks typed_blocks(const void* address, const int* counts, const MPI_Aint* offsets,
                    const MPI_Datatype* types) {
  return {address, counts, nullptr, MPI_DATATYPE_NULL, types, offsets};
}

/// On each axis, the one before and then the one after.
std::vector<int> grid_neighbours(const Communicator& comm) {
  if (!comm.grid) fail(MPI_ERR_TOPOLOGY, "the communicator has no topology");
  std::vector<int> neighbours;
  for (std::size_t axis = 0; axis < comm.grid->size(); ++axis) {
    for (const long step : {-1, 1})
      neighbours.push_back(shifted(*comm.grid, comm.self, axis, step));
  }
  return neighbours;
}

template <class Send, class Receive>
int with_neighbours(const Form& form, const Send& send, const Receive& receive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    const Graph* graph = call.comm.graph.get();
    const std::vector<int> to = graph != nullptr ? graph->out.ranks : grid_neighbours(call.comm);
    const std::vector<int>& from = graph != nullptr ? graph->in.ranks : to;
    algorithms::Outgoing out;
    for (std::size_t block = 0; block < to.size(); ++block) {
      if (to[block] != MPI_PROC_NULL)
        out.push_back({call.input(send.of(call, static_cast<Rank>(block))), to[block]});
    }
    algorithms::Incoming in;
    for (std::size_t place = 0; place < from.size(); ++place) {
      // Where one rank is on both sides, what it sends back is first, and arrives from ahead.
      const std::size_t block = graph != nullptr ? place : place ^ 1U;
      if (from[block] != MPI_PROC_NULL)
        in.push_back({call.output(receive.of(call, static_cast<Rank>(block))), from[block]});
    }
    call.start(algorithms::deliver, std::move(out), std::move(in));
  });
}

}  // namespace

extern "C" {

int PMPI_Neighbor_allgather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                            int receive_count, MPI_Datatype receive_type, MPI_Comm comm) {
  return with_neighbours(blocking(), SameForAll{{data, send_count, send_type}},
                         Buffer{buffer, receive_count, receive_type}, comm);
}

int PMPI_Ineighbor_allgather(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                             int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                             MPI_Request* request) {
  return with_neighbours(non_blocking(request), SameForAll{{data, send_count, send_type}},
                         Buffer{buffer, receive_count, receive_type}, comm);
}

int PMPI_Neighbor_allgatherv(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                             const int receive_counts[], const int receive_offsets[],
                             MPI_Datatype receive_type, MPI_Comm comm) {
  return with_neighbours(blocking(), SameForAll{{data, send_count, send_type}},
                         Blocks{buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Ineighbor_allgatherv(const void* data, int send_count, MPI_Datatype send_type,
                              void* buffer, const int receive_counts[], const int receive_offsets[],
                              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
  return with_neighbours(non_blocking(request), SameForAll{{data, send_count, send_type}},
                         Blocks{buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Neighbor_alltoall(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                           int receive_count, MPI_Datatype receive_type, MPI_Comm comm) {
  return with_neighbours(blocking(), Buffer{data, send_count, send_type},
                         Buffer{buffer, receive_count, receive_type}, comm);
}

int PMPI_Ineighbor_alltoall(const void* data, int send_count, MPI_Datatype send_type, void* buffer,
                            int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                            MPI_Request* request) {
  return with_neighbours(non_blocking(request), Buffer{data, send_count, send_type},
                         Buffer{buffer, receive_count, receive_type}, comm);
}

int PMPI_Neighbor_alltoallv(const void* data, const int send_counts[], const int send_offsets[],
                            MPI_Datatype send_type, void* buffer, const int receive_counts[],
                            const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm) {
  return with_neighbours(blocking(), Blocks{data, send_counts, send_offsets, send_type},
                         Blocks{buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Ineighbor_alltoallv(const void* data, const int send_counts[], const int send_offsets[],
                             MPI_Datatype send_type, void* buffer, const int receive_counts[],
                             const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                             MPI_Request* request) {
  return with_neighbours(non_blocking(request), Blocks{data, send_counts, send_offsets, send_type},
                         Blocks{buffer, receive_counts, receive_offsets, receive_type}, comm);
}

int PMPI_Neighbor_alltoallw(const void* data, const int send_counts[],
                            const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                            void* buffer, const int receive_counts[],
                            const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                            MPI_Comm comm) {
  return with_neighbours(blocking(), typed_blocks(data, send_counts, send_offsets, send_types),
                         typed_blocks(buffer, receive_counts, receive_offsets, receive_types),
                         comm);
}

int PMPI_Ineighbor_alltoallw(const void* data, const int send_counts[],
                             const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                             void* buffer, const int receive_counts[],
                             const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                             MPI_Comm comm, MPI_Request* request) {
  return with_neighbours(
      non_blocking(request), typed_blocks(data, send_counts, send_offsets, send_types),
      typed_blocks(buffer, receive_counts, receive_offsets, receive_types), comm);
}

}  // extern "C"
}  // namespace pollab::mpi
