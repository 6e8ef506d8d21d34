// Collectives. Arguments that MPI says are ignored may be anything, and are not looked at.
#include <algorithm>

#include "pollab/mpi/record/intercept.hpp"

namespace pollab::record {
namespace {

using trace::Operation;

struct Buffer {
  Word address;
  int count;
  Handle type;
};

/// A buffer with a block of its own size for each member.
struct Blocks {
  Word address;
  const int* counts;
  const int* offsets;
  Handle type;
  /// If this is given, the offsets are in bytes.
  const void* types = nullptr;
};

enum class Role : std::uint8_t { input, result };

/// Makes the call, and then builds its event.
class Collective {
 public:
  Collective(Call& call, Operation operation, Handle comm, int root = 0)
      : recorder_(*call.recorder), is_made_(call.forward()) {
    if (!is_made_) return;
    comm_ = recorder_.communicator(comm);
    event.set_form(operation);
    event.comm = comm_.number;
    event.peer = root;
    if (!comm_.is_inter || operation == Operation::barrier) return;
    recorder_.name_call(trace::Kind::call_unknown,
                        std::string{call.name} + " on an intercommunicator");
    is_made_ = false;
  }

  [[nodiscard]] bool is_root() const { return comm_.self == event.peer; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(comm_.size); }

  void take(Role role, const Buffer& buffer) {
    if (!is_made_ || takes_place(buffer.address)) return;
    const Items items = SiteMpi::items(buffer.count, buffer.type);
    event.bytes = items.bytes;
    event.unit = items.item_bytes;
    place(role, static_cast<std::int64_t>(buffer.address) + items.first_byte, items.has_holes);
  }

  /// The blocks are taken to follow each other, from where the lowest begins.
  void take(Role role, const Blocks& blocks) {
    if (!is_made_ || takes_place(blocks.address)) return;
    std::optional<std::int64_t> lowest;
    bool has_holes = false;
    for (std::size_t member = 0; member < size(); ++member) {
      const bool is_typed = blocks.types != nullptr;
      const Items items =
          SiteMpi::items(blocks.counts[member],
                         is_typed ? recorder_.mpi.handle_at(blocks.types, member) : blocks.type);
      event.list.push_back(items.bytes);
      if (items.bytes == 0) continue;
      has_holes |= items.has_holes;
      event.unit = items.item_bytes;
      const std::int64_t offset = blocks.offsets != nullptr ? blocks.offsets[member] : 0;
      const std::int64_t begin = items.first_byte + offset * (is_typed ? 1 : items.item_bytes);
      lowest = std::min(lowest.value_or(begin), begin);
    }
    place(role, static_cast<std::int64_t>(blocks.address) + lowest.value_or(0), has_holes);
  }

  void take_operation(Handle operation) {
    static const Query commutes{"PMPI_Op_commutative"};
    if (is_made_) event.set(trace::Flag::not_commutative, commutes.of(operation) == 0);
  }

  void record(Word request) {
    if (is_made_) recorder_.post(event, request);
  }

  trace::Event event{trace::Kind::collective};

 private:
  bool takes_place(Word address) {
    if (address == recorder_.mpi.in_place) event.set(trace::Flag::in_place);
    return address == recorder_.mpi.in_place;
  }

  void place(Role role, std::int64_t address, bool has_holes) {
    (role == Role::input ? event.address : event.result_address) = address;
    event.set(role == Role::input ? trace::Flag::packed : trace::Flag::packed_result, has_holes);
  }

  Recorder& recorder_;
  bool is_made_;
  Communicator comm_;
};

void on_barrier(Call& call, Handle comm, Word request) {
  Collective{call, Operation::barrier, comm}.record(request);
}

void on_bcast(Call& call, Word buffer, int count, Handle type, int root, Handle comm,
              Word request) {
  Collective collective{call, Operation::bcast, comm, root};
  collective.take(Role::input, Buffer{buffer, count, type});
  collective.record(request);
}

template <Operation operation>
void on_rooted(Call& call, Word data, int send_count, Handle send_type, Word buffer, int count,
               Handle type, int root, Handle comm, Word request) {
  Collective collective{call, operation, comm, root};
  if (collective.is_root() || operation == Operation::gather)
    collective.take(Role::input, Buffer{data, send_count, send_type});
  if (collective.is_root() || operation == Operation::scatter)
    collective.take(Role::result, Buffer{buffer, count, type});
  collective.record(request);
}

void on_gatherv(Call& call, Word data, int send_count, Handle send_type, Word buffer,
                const int* counts, const int* offsets, Handle type, int root, Handle comm,
                Word request) {
  Collective collective{call, Operation::gatherv, comm, root};
  collective.take(Role::input, Buffer{data, send_count, send_type});
  if (collective.is_root()) collective.take(Role::result, Blocks{buffer, counts, offsets, type});
  collective.record(request);
}

void on_scatterv(Call& call, Word data, const int* counts, const int* offsets, Handle send_type,
                 Word buffer, int count, Handle type, int root, Handle comm, Word request) {
  Collective collective{call, Operation::scatterv, comm, root};
  if (collective.is_root()) collective.take(Role::input, Blocks{data, counts, offsets, send_type});
  collective.take(Role::result, Buffer{buffer, count, type});
  collective.record(request);
}

template <Operation operation>
void on_unrooted(Call& call, Word data, int send_count, Handle send_type, Word buffer, int count,
                 Handle type, Handle comm, Word request) {
  Collective collective{call, operation, comm};
  collective.take(Role::input, Buffer{data, send_count, send_type});
  collective.take(Role::result, Buffer{buffer, count, type});
  collective.record(request);
}

void on_allgatherv(Call& call, Word data, int send_count, Handle send_type, Word buffer,
                   const int* counts, const int* offsets, Handle type, Handle comm, Word request) {
  Collective collective{call, Operation::allgatherv, comm};
  collective.take(Role::input, Buffer{data, send_count, send_type});
  collective.take(Role::result, Blocks{buffer, counts, offsets, type});
  collective.record(request);
}

void exchange_blocks(Call& call, const Blocks& out, const Blocks& in, Handle comm, Word request) {
  Collective collective{call, Operation::alltoallv, comm};
  collective.take(Role::input, out);
  if (collective.event.has(trace::Flag::in_place)) collective.take(Role::input, in);
  collective.take(Role::result, in);
  collective.record(request);
}

void on_alltoallv(Call& call, Word data, const int* send_counts, const int* send_offsets,
                  Handle send_type, Word buffer, const int* counts, const int* offsets, Handle type,
                  Handle comm, Word request) {
  exchange_blocks(call, {data, send_counts, send_offsets, send_type},
                  {buffer, counts, offsets, type}, comm, request);
}

void on_alltoallw(Call& call, Word data, const int* send_counts, const int* send_offsets,
                  const void* send_types, Word buffer, const int* counts, const int* offsets,
                  const void* types, Handle comm, Word request) {
  exchange_blocks(call, {data, send_counts, send_offsets, Handle{}, send_types},
                  {buffer, counts, offsets, Handle{}, types}, comm, request);
}

void on_reduce(Call& call, Word data, Word result, int count, Handle type, Handle operation,
               int root, Handle comm, Word request) {
  Collective collective{call, Operation::reduce, comm, root};
  collective.take(Role::input, Buffer{data, count, type});
  if (collective.is_root()) collective.take(Role::result, Buffer{result, count, type});
  collective.take_operation(operation);
  collective.record(request);
}

template <Operation which>
void on_reduction(Call& call, Word data, Word result, int count, Handle type, Handle operation,
                  Handle comm, Word request) {
  Collective collective{call, which, comm};
  collective.take(Role::input, Buffer{data, count, type});
  collective.take(Role::result, Buffer{result, count, type});
  collective.take_operation(operation);
  collective.record(request);
}

void on_reduce_scatter(Call& call, Word data, Word result, const int* counts, Handle type,
                       Handle operation, Handle comm, Word request) {
  Collective collective{call, Operation::reduce_scatter, comm};
  collective.take(Role::input, Buffer{data, 0, type});
  collective.take(Role::result, Blocks{result, counts, nullptr, type});
  collective.take_operation(operation);
  collective.record(request);
}

}  // namespace

POLLAB_INTERCEPT(Barrier, 1, on_barrier);
POLLAB_INTERCEPT(Ibarrier, 2, on_barrier);
POLLAB_INTERCEPT(Bcast, 5, on_bcast);
POLLAB_INTERCEPT(Ibcast, 6, on_bcast);
POLLAB_INTERCEPT(Gather, 8, on_rooted<Operation::gather>);
POLLAB_INTERCEPT(Igather, 9, on_rooted<Operation::gather>);
POLLAB_INTERCEPT(Scatter, 8, on_rooted<Operation::scatter>);
POLLAB_INTERCEPT(Iscatter, 9, on_rooted<Operation::scatter>);
POLLAB_INTERCEPT(Gatherv, 9, on_gatherv);
POLLAB_INTERCEPT(Igatherv, 10, on_gatherv);
POLLAB_INTERCEPT(Scatterv, 9, on_scatterv);
POLLAB_INTERCEPT(Iscatterv, 10, on_scatterv);
POLLAB_INTERCEPT(Allgather, 7, on_unrooted<Operation::allgather>);
POLLAB_INTERCEPT(Iallgather, 8, on_unrooted<Operation::allgather>);
POLLAB_INTERCEPT(Allgatherv, 8, on_allgatherv);
POLLAB_INTERCEPT(Iallgatherv, 9, on_allgatherv);
POLLAB_INTERCEPT(Alltoall, 7, on_unrooted<Operation::alltoall>);
POLLAB_INTERCEPT(Ialltoall, 8, on_unrooted<Operation::alltoall>);
POLLAB_INTERCEPT(Alltoallv, 9, on_alltoallv);
POLLAB_INTERCEPT(Ialltoallv, 10, on_alltoallv);
POLLAB_INTERCEPT(Alltoallw, 9, on_alltoallw);
POLLAB_INTERCEPT(Ialltoallw, 10, on_alltoallw);
POLLAB_INTERCEPT(Reduce, 7, on_reduce);
POLLAB_INTERCEPT(Ireduce, 8, on_reduce);
POLLAB_INTERCEPT(Allreduce, 6, on_reduction<Operation::allreduce>);
POLLAB_INTERCEPT(Iallreduce, 7, on_reduction<Operation::allreduce>);
POLLAB_INTERCEPT(Reduce_scatter, 6, on_reduce_scatter);
POLLAB_INTERCEPT(Ireduce_scatter, 7, on_reduce_scatter);
POLLAB_INTERCEPT(Reduce_scatter_block, 6, on_reduction<Operation::reduce_scatter_block>);
POLLAB_INTERCEPT(Ireduce_scatter_block, 7, on_reduction<Operation::reduce_scatter_block>);
POLLAB_INTERCEPT(Scan, 6, on_reduction<Operation::scan>);
POLLAB_INTERCEPT(Iscan, 7, on_reduction<Operation::scan>);
POLLAB_INTERCEPT(Exscan, 6, on_reduction<Operation::exscan>);
POLLAB_INTERCEPT(Iexscan, 7, on_reduction<Operation::exscan>);

}  // namespace pollab::record
