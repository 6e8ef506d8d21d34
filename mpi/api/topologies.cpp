// Cartesian topologies. Ranks are never reordered.
#include <algorithm>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/derive.hpp"

namespace pollab::mpi {
namespace {

const Grid& grid_of(const Communicator& comm) {
  if (!comm.grid) fail(MPI_ERR_TOPOLOGY, "the communicator has no Cartesian topology");
  return *comm.grid;
}

std::span<int> room_for_axes(const Grid& grid, int* array, int capacity) {
  if (checked_count(capacity) < grid.size())
    fail(MPI_ERR_ARG, "the arrays hold {} dimensions of {}", capacity, grid.size());
  return required(array, static_cast<int>(grid.size()));
}

Rank grid_size(const Communicator& parent, std::span<const int> extents) {
  Rank size = 1;
  for (const int extent : extents) {
    if (extent < 1 || extent > parent.members.size() / size)
      fail(MPI_ERR_DIMS, "the grid does not fit in {} ranks", parent.members.size());
    size *= extent;
  }
  return size;
}

MPI_Comm add_grid(Process& process, Communicator& parent, const Members& members, Grid grid) {
  const MPI_Comm handle =
      add_communicator(process, parent, agree_on_context(process, parent.next_team()), members);
  if (handle != MPI_COMM_NULL)
    process.communicator(handle).grid = std::make_shared<Grid>(std::move(grid));
  return handle;
}

/// The ranks that differ from the caller only along the kept axes. Each rank works out its own.
Members slice_of(const Communicator& comm, std::span<const int> kept) {
  const Grid& grid = grid_of(comm);
  std::vector<int> place = coordinates_of(grid, comm.self);
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (kept[axis] != 0) place[axis] = 0;
  }
  const auto advance = [&] {
    for (std::size_t axis = grid.size(); axis-- > 0;) {
      if (kept[axis] == 0) continue;
      if (++place[axis] < grid[axis].extent) return true;
      place[axis] = 0;
    }
    return false;
  };
  std::vector<Rank> ranks;
  do ranks.push_back(comm.members[rank_at(grid, place)]);
  while (advance());
  return Members::of(std::move(ranks));
}

/// Searches the factorizations, in falling order, for the one whose ends are closest.
class Balancer {
 public:
  Balancer(int product, std::size_t count) : trial_(count, 1) {
    for (int divisor = 1; divisor <= product / divisor; ++divisor) {
      if (product % divisor != 0) continue;
      divisors_.push_back(divisor);
      if (divisor != product / divisor) divisors_.push_back(product / divisor);
    }
    std::ranges::sort(divisors_);
    extend(0, product);
  }

  /// Empty if there is none.
  [[nodiscard]] const std::vector<int>& best() const { return best_; }

 private:
  void extend(std::size_t next, int rest) {
    if (rest == 1) {
      std::fill(trial_.begin() + static_cast<long>(next), trial_.end(), 1);
      if (best_.empty() || spread(trial_) < spread(best_)) best_ = trial_;
      return;
    }
    if (next == trial_.size()) return;
    for (const int factor : divisors_) {
      if (factor > rest || (next > 0 && factor > trial_[next - 1])) break;
      // The smallest factor is never above the best largest one, so this cannot do better.
      if (next == 0 && !best_.empty() && factor - best_.front() > spread(best_)) break;
      if (factor == 1 || rest % factor != 0) continue;
      trial_[next] = factor;
      extend(next + 1, rest / factor);
    }
  }
  static int spread(const std::vector<int>& factors) { return factors.front() - factors.back(); }

  std::vector<int> divisors_;
  std::vector<int> trial_;
  std::vector<int> best_;
};

void fill_extents(int ranks, std::span<int> extents) {
  if (ranks < 1) fail(MPI_ERR_DIMS, "a grid cannot have {} ranks", ranks);
  int rest = ranks;
  for (const int extent : extents) {
    if (extent < 0 || (extent > 0 && rest % extent != 0))
      fail(MPI_ERR_DIMS, "the given extents do not divide {} ranks", ranks);
    if (extent > 0) rest /= extent;
  }
  const auto open_axes = static_cast<std::size_t>(std::ranges::count(extents, 0));
  if (open_axes == 0 && rest != 1)
    fail(MPI_ERR_DIMS, "the given extents do not make {} ranks", ranks);
  const Balancer balancer{rest, open_axes};
  auto factor = balancer.best().begin();
  for (int& extent : extents) {
    if (extent == 0) extent = *factor++;
  }
}

}  // namespace

extern "C" {

int PMPI_Dims_create(int ranks, int dimensions, int extents[]) {
  return call([&](Process&) { fill_extents(ranks, required(extents, dimensions)); });
}

int PMPI_Cart_create(MPI_Comm comm, int dimensions, const int extents[], const int periodic[],
                     int /*reorder*/, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.intracommunicator(comm);
    const Rank size = grid_size(parent, required(extents, dimensions));
    Grid grid;
    for (const int wraps : required(periodic, dimensions))
      grid.push_back({extents[grid.size()], wraps != 0});
    required(made) = add_grid(process, parent, parent.members.first(size), std::move(grid));
  });
}

int PMPI_Cart_map(MPI_Comm comm, int dimensions, const int extents[], const int /*periodic*/[],
                  int* rank) {
  return call(comm, [&](Process& process) {
    const Communicator& parent = process.intracommunicator(comm);
    const bool fits = parent.self < grid_size(parent, required(extents, dimensions));
    required(rank) = fits ? parent.self : MPI_UNDEFINED;
  });
}

int PMPI_Cart_sub(MPI_Comm comm, const int kept[], MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.communicator(comm);
    const Grid& whole = grid_of(parent);
    const std::span<const int> axes = required(kept, static_cast<int>(whole.size()));
    Grid grid;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis] != 0) grid.push_back(whole[axis]);
    }
    required(made) = add_grid(process, parent, slice_of(parent, axes), std::move(grid));
  });
}

int PMPI_Cart_get(MPI_Comm comm, int capacity, int extents[], int periodic[], int coordinates[]) {
  return call(comm, [&](Process& process) {
    const Communicator& holder = process.communicator(comm);
    const Grid& grid = grid_of(holder);
    std::ranges::transform(grid, room_for_axes(grid, extents, capacity).begin(),
                           &Dimension::extent);
    std::ranges::transform(grid, room_for_axes(grid, periodic, capacity).begin(),
                           &Dimension::periodic);
    std::ranges::copy(coordinates_of(grid, holder.self),
                      room_for_axes(grid, coordinates, capacity).begin());
  });
}

int PMPI_Cartdim_get(MPI_Comm comm, int* dimensions) {
  return call(comm, [&](Process& process) {
    required(dimensions) = static_cast<int>(grid_of(process.communicator(comm)).size());
  });
}

int PMPI_Cart_coords(MPI_Comm comm, int rank, int capacity, int coordinates[]) {
  return call(comm, [&](Process& process) {
    const Communicator& holder = process.communicator(comm);
    const Grid& grid = grid_of(holder);
    if (rank < 0 || rank >= holder.members.size())
      fail(MPI_ERR_RANK, "there is no rank {} in a grid of {}", rank, holder.members.size());
    std::ranges::copy(coordinates_of(grid, rank),
                      room_for_axes(grid, coordinates, capacity).begin());
  });
}

int PMPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank) {
  return call(comm, [&](Process& process) {
    const Grid& grid = grid_of(process.communicator(comm));
    required(rank) = rank_at(grid, required(coordinates, static_cast<int>(grid.size())));
    if (*rank == MPI_PROC_NULL) fail(MPI_ERR_ARG, "the coordinates lie outside the grid");
  });
}

int PMPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* from, int* to) {
  return call(comm, [&](Process& process) {
    const Communicator& holder = process.communicator(comm);
    const Grid& grid = grid_of(holder);
    const auto axis = static_cast<std::size_t>(dimension);
    if (axis >= grid.size())
      fail(MPI_ERR_DIMS, "there is no dimension {} among {}", dimension, grid.size());
    required(from) = shifted(grid, holder.self, axis, -long{distance});
    required(to) = shifted(grid, holder.self, axis, distance);
  });
}

int PMPI_Topo_test(MPI_Comm comm, int* kind) {
  return call(comm, [&](Process& process) {
    const Communicator& holder = process.communicator(comm);
    required(kind) = holder.grid ? MPI_CART : MPI_UNDEFINED;
    if (holder.graph) *kind = holder.graph->distributed ? MPI_DIST_GRAPH : MPI_GRAPH;
  });
}

}  // extern "C"
}  // namespace pollab::mpi
