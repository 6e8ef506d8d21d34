// Who is whose neighbour in a communicator.
#pragma once

#include <mpi.h>

#include <vector>

namespace pollab::mpi {

struct Dimension {
  int extent = 1;
  bool periodic = false;
};

/// A Cartesian topology. The last dimension varies fastest.
using Grid = std::vector<Dimension>;

/// One direction of a rank's own edges.
struct Edges {
  std::vector<int> ranks;
  std::vector<int> weights;
};

/// A graph topology. One that is not distributed has all of its edges at every rank.
struct Graph {
  bool distributed = false;
  bool weighted = false;
  Edges in;
  Edges out;
  /// Where each node's neighbours end in `all_neighbours`.
  std::vector<int> ends;
  std::vector<int> all_neighbours;
};

inline std::vector<int> coordinates_of(const Grid& grid, int rank) {
  std::vector<int> coordinates(grid.size());
  for (std::size_t axis = grid.size(); axis-- > 0; rank /= grid[axis].extent)
    coordinates[axis] = rank % grid[axis].extent;
  return coordinates;
}

/// MPI_PROC_NULL beyond an edge that does not wrap round.
template <class Coordinates>
int rank_at(const Grid& grid, const Coordinates& coordinates) {
  int rank = 0;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const auto [extent, periodic] = grid[axis];
    const long place = coordinates[axis];
    if (!periodic && (place < 0 || place >= extent)) return MPI_PROC_NULL;
    rank = rank * extent + static_cast<int>((place % extent + extent) % extent);
  }
  return rank;
}

/// The rank that lies `distance` places from `rank` along one axis.
inline int shifted(const Grid& grid, int rank, std::size_t axis, long distance) {
  const std::vector<int> own = coordinates_of(grid, rank);
  std::vector<long> place(own.begin(), own.end());
  place[axis] += distance;
  return rank_at(grid, place);
}

}  // namespace pollab::mpi
