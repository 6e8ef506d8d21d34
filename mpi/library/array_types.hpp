// Datatypes for a part of an array of several dimensions. Each has the extent of the whole array.
#pragma once

#include <span>

#include "pollab/mpi/library/datatype.hpp"

namespace pollab::mpi {

struct Subarray {
  std::span<const int> sizes;
  std::span<const int> subsizes;
  std::span<const int> starts;
  int order;

  [[nodiscard]] SharedDatatype of(SharedDatatype element) const;
};

/// An array that is dealt out in blocks to a grid of ranks.
struct DistributedArray {
  std::span<const int> sizes;
  std::span<const int> distributions;
  std::span<const int> block_lengths;
  std::span<const int> grid;
  int order;

  [[nodiscard]] SharedDatatype share_of(int rank, int ranks, SharedDatatype element) const;

 private:
  [[nodiscard]] MPI_Aint block_length(std::size_t axis) const;
};

}  // namespace pollab::mpi
