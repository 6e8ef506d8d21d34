#include "pollab/mpi/replay/format/collective.hpp"

#include <algorithm>
#include <numeric>

namespace pollab::trace {

std::string_view name_of(Operation operation) {
  constexpr std::string_view names[] = {"MPI_Barrier",        "MPI_Bcast",
                                        "MPI_Gather",         "MPI_Gatherv",
                                        "MPI_Scatter",        "MPI_Scatterv",
                                        "MPI_Allgather",      "MPI_Allgatherv",
                                        "MPI_Alltoall",       "MPI_Alltoallv",
                                        "MPI_Reduce",         "MPI_Allreduce",
                                        "MPI_Reduce_scatter", "MPI_Reduce_scatter_block",
                                        "MPI_Scan",           "MPI_Exscan"};
  return names[static_cast<std::size_t>(operation)];
}

bool has_root(Operation operation) {
  return (operation >= Operation::bcast && operation <= Operation::scatterv) ||
         operation == Operation::reduce;
}

bool is_irregular(Operation operation) {
  return operation == Operation::gatherv || operation == Operation::scatterv ||
         operation == Operation::allgatherv || operation == Operation::alltoallv ||
         operation == Operation::reduce_scatter;
}

CollectiveShape shape_of(const Event& collective, std::int32_t size, std::int32_t self) {
  const std::vector<std::int64_t>& list = collective.list;
  const auto middle = list.begin() + std::min<std::ptrdiff_t>(size, std::ssize(list));
  const std::int64_t listed = std::accumulate(list.begin(), middle, std::int64_t{0});
  const std::int64_t own = self < std::ssize(list) ? list[static_cast<std::size_t>(self)] : 0;
  const std::int64_t block = collective.bytes;
  const std::int64_t roots = collective.peer == self ? 1 : 0;
  switch (collective.form_as<Operation>()) {
    case Operation::barrier:
      return {};
    case Operation::bcast:
      return {block, 0};
    case Operation::gather:
      return {block, roots * size * block};
    case Operation::gatherv:
      return {roots != 0 ? own : block, listed, roots * size};
    case Operation::scatter:
      return {roots * size * block, block};
    case Operation::scatterv:
      return {listed, roots != 0 ? own : block, roots * size};
    case Operation::allgather:
      return {block, size * block};
    case Operation::allgatherv:
      return {own, listed, size};
    case Operation::alltoall:
      return {size * block, size * block};
    case Operation::alltoallv:
      return {listed, std::accumulate(middle, list.end(), std::int64_t{0}), std::int64_t{2} * size};
    case Operation::reduce:
      return {block, roots * block};
    case Operation::reduce_scatter:
      return {listed, own, size};
    case Operation::reduce_scatter_block:
      return {size * block, block};
    case Operation::allreduce:
    case Operation::scan:
    case Operation::exscan:
      break;
  }
  return {block, block};
}

}  // namespace pollab::trace
