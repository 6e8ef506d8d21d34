#include "pollab/mpi/library/array_types.hpp"

#include <algorithm>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {
namespace {

/// From the dimension that varies fastest, each is an array of the one before, of which
/// `choose(axis, type)` gives the blocks.
template <class Choose>
SharedDatatype nest(SharedDatatype type, std::span<const int> sizes, int order, Choose choose) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    fail(MPI_ERR_ARG, "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    if (sizes[axis] < 1) fail(MPI_ERR_ARG, "the array is empty in dimension {}", axis);
    const Bounds whole{0, Datatype::of_blocks({{type, checked_count(sizes[axis])}})->extent()};
    type = Datatype::resized(Datatype::of_blocks(choose(axis, type)), whole);
  }
  return type;
}

}  // namespace

SharedDatatype Subarray::of(SharedDatatype element) const {
  return nest(std::move(element), sizes, order, [&](std::size_t axis, const SharedDatatype& type) {
    if (starts[axis] < 0 || subsizes[axis] > sizes[axis] - starts[axis])
      fail(MPI_ERR_ARG, "the subarray does not fit in dimension {}", axis);
    return std::vector<Block>{{type, checked_count(subsizes[axis]), starts[axis] * type->extent()}};
  });
}

MPI_Aint DistributedArray::block_length(std::size_t axis) const {
  const int distribution = distributions[axis];
  const MPI_Aint size = sizes[axis];
  if (distribution == MPI_DISTRIBUTE_NONE) return size;
  if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
    fail(MPI_ERR_ARG, "{} is not a distribution", distribution);
  const MPI_Aint least =
      distribution == MPI_DISTRIBUTE_BLOCK ? (size + grid[axis] - 1) / grid[axis] : 1;
  if (block_lengths[axis] == MPI_DISTRIBUTE_DFLT_DARG) return least;
  if (block_lengths[axis] < least)
    fail(MPI_ERR_ARG, "the blocks of dimension {} need a length of at least {}", axis, least);
  return block_lengths[axis];
}

SharedDatatype DistributedArray::share_of(int rank, int ranks, SharedDatatype element) const {
  if (rank < 0 || rank >= ranks) fail(MPI_ERR_RANK, "there is no rank {} among {}", rank, ranks);
  // Whatever the order of the array, the grid's last dimension varies fastest.
  std::vector<int> place(grid.size());
  MPI_Aint step = 1;
  for (std::size_t axis = grid.size(); axis-- > 0 && step <= ranks; step *= grid[axis]) {
    if (grid[axis] < 1) fail(MPI_ERR_ARG, "the grid is empty in dimension {}", axis);
    place[axis] = static_cast<int>(rank / step % grid[axis]);
  }
  if (step != ranks) fail(MPI_ERR_ARG, "the grid does not have {} ranks", ranks);

  return nest(std::move(element), sizes, order, [&](std::size_t axis, const SharedDatatype& type) {
    const MPI_Aint size = sizes[axis];
    const MPI_Aint length = std::min(block_length(axis), size);
    const MPI_Aint round = length * grid[axis];
    const MPI_Aint first = std::min(length * place[axis], size);
    const MPI_Aint whole_blocks = (size - first + round - length) / round;
    const MPI_Aint last = std::min(first + whole_blocks * round, size);
    const MPI_Aint extent = type->extent();
    return std::vector<Block>{{type, checked_count(length), first * extent,
                               checked_count(whole_blocks), std::min(round, size) * extent},
                              {type, checked_count(size - last), last * extent}};
  });
}

}  // namespace pollab::mpi
