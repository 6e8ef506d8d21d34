#include "pollab/mpi/replay/player/collectives.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

namespace pollab::trace {
namespace {

/// Blocks that follow each other. The library has read both arrays when the call returns.
struct Layout {
  Layout(std::span<const std::int64_t> bytes, const Buffer& buffer) : offsets(bytes.size()) {
    for (const std::int64_t block : bytes) counts.push_back(buffer.count(block));
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  }

  std::vector<int> counts;
  std::vector<int> offsets;
};

void combine_nothing(void* /*in*/, void* /*inout*/, int* /*count*/, MPI_Datatype* /*type*/) {}

/// The recorded item, or where that is not known the widest that fits.
std::int64_t item_bytes_of(const Event& reduction) {
  const auto divides_all = [&](std::int64_t item) {
    return item > 0 && reduction.bytes % item == 0 &&
           std::ranges::all_of(reduction.list,
                               [&](std::int64_t block) { return block % item == 0; });
  };
  for (const std::int64_t item : {reduction.unit, std::int64_t{8}, std::int64_t{4}}) {
    if (divides_all(item)) return item;
  }
  return 1;
}

}  // namespace

void Collectives::start(const Event& event, MPI_Comm comm, MPI_Request* request) {
  if (event.form_as<Operation>() >= Operation::reduce) return start_reducing(event, comm, request);
  start_moving(event, comm, request);
}

void Collectives::start_moving(const Event& event, MPI_Comm comm, MPI_Request* request) {
  const auto operation = event.form_as<Operation>();
  const std::int64_t sizes =
      std::reduce(event.list.begin(), event.list.end(), event.bytes, std::bit_or{});
  Buffer in = memory_.buffer(event.address, sizes, event.has(Flag::packed));
  Buffer out = memory_.buffer(event.result_address, sizes, event.has(Flag::packed_result));
  const bool is_scatter = operation == Operation::scatter || operation == Operation::scatterv;
  if (event.has(Flag::in_place)) (is_scatter ? out : in).address = MPI_IN_PLACE;

  int self = 0;
  MPI_Comm_rank(comm, &self);
  const std::span<const std::int64_t> list = event.list;
  const std::int64_t own = list.empty() ? event.bytes : list[static_cast<std::size_t>(self)];
  const int sent = in.count(own);
  const int received = out.count(own);
  const bool has_both = operation == Operation::alltoallv;
  const Layout from{has_both ? list.first(list.size() / 2) : list, in};
  const Layout to{has_both ? list.last(list.size() / 2) : list, out};
  const int root = event.peer;

  switch (operation) {
    case Operation::bcast:
      MPI_Ibcast(in.address, sent, in.type, root, comm, request);
      break;
    case Operation::gather:
      MPI_Igather(in.address, sent, in.type, out.address, received, out.type, root, comm, request);
      break;
    case Operation::gatherv:
      MPI_Igatherv(in.address, sent, in.type, out.address, to.counts.data(), to.offsets.data(),
                   out.type, root, comm, request);
      break;
    case Operation::scatter:
      MPI_Iscatter(in.address, sent, in.type, out.address, received, out.type, root, comm, request);
      break;
    case Operation::scatterv:
      MPI_Iscatterv(in.address, from.counts.data(), from.offsets.data(), in.type, out.address,
                    received, out.type, root, comm, request);
      break;
    case Operation::allgather:
      MPI_Iallgather(in.address, sent, in.type, out.address, received, out.type, comm, request);
      break;
    case Operation::allgatherv:
      MPI_Iallgatherv(in.address, sent, in.type, out.address, to.counts.data(), to.offsets.data(),
                      out.type, comm, request);
      break;
    case Operation::alltoall:
      MPI_Ialltoall(in.address, sent, in.type, out.address, received, out.type, comm, request);
      break;
    case Operation::alltoallv:
      MPI_Ialltoallv(in.address, from.counts.data(), from.offsets.data(), in.type, out.address,
                     to.counts.data(), to.offsets.data(), out.type, comm, request);
      break;
    default:
      MPI_Ibarrier(comm, request);
  }
}

void Collectives::start_reducing(const Event& event, MPI_Comm comm, MPI_Request* request) {
  const std::int64_t item_bytes = item_bytes_of(event);
  const bool is_packed = event.has(Flag::packed) || event.has(Flag::packed_result);
  const Buffer out = is_packed ? memory_.with_holes(item_bytes)
                               : Buffer{memory_.at(event.result_address),
                                        memory_.item_type(item_bytes), item_bytes};
  const void* in = is_packed ? out.address : memory_.at(event.address);
  if (event.has(Flag::in_place)) in = MPI_IN_PLACE;
  const int count = out.count(event.bytes);
  const bool commutes = !event.has(Flag::not_commutative);
  const bool is_word = !is_packed && (item_bytes == 1 || item_bytes == 4 || item_bytes == 8);
  const MPI_Op combine = commutes && is_word ? MPI_BOR : own_operation(commutes);

  switch (event.form_as<Operation>()) {
    case Operation::reduce:
      MPI_Ireduce(in, out.address, count, out.type, combine, event.peer, comm, request);
      break;
    case Operation::reduce_scatter:
      MPI_Ireduce_scatter(in, out.address, Layout{event.list, out}.counts.data(), out.type, combine,
                          comm, request);
      break;
    case Operation::reduce_scatter_block:
      MPI_Ireduce_scatter_block(in, out.address, count, out.type, combine, comm, request);
      break;
    case Operation::scan:
      MPI_Iscan(in, out.address, count, out.type, combine, comm, request);
      break;
    case Operation::exscan:
      MPI_Iexscan(in, out.address, count, out.type, combine, comm, request);
      break;
    default:
      MPI_Iallreduce(in, out.address, count, out.type, combine, comm, request);
  }
}

MPI_Op Collectives::own_operation(bool commutes) {
  const auto [operation, is_new] = operations_.try_emplace(commutes);
  if (is_new) MPI_Op_create(combine_nothing, commutes ? 1 : 0, &operation->second);
  return operation->second;
}

}  // namespace pollab::trace
