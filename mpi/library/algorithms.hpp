// The collectives that MPI has beyond the engine's own, on packed data and for groups of any size.
#pragma once

#include <vector>

#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::mpi::algorithms {

using collectives::Reduction;
using collectives::Task;
using collectives::Team;

/// How a buffer divides into one block for each member.
struct Partition {
  std::size_t block_bytes = 0;
  /// For blocks of different sizes: where each begins, and where the last ends.
  std::vector<std::size_t> offsets;

  [[nodiscard]] std::size_t offset(Rank member) const {
    const auto index = static_cast<std::size_t>(member);
    return offsets.empty() ? index * block_bytes : offsets[index];
  }
  /// The blocks from `first` up to `end`.
  template <class Span>
  [[nodiscard]] Span blocks(Span buffer, Rank first, Rank end) const {
    return buffer.subspan(offset(first), offset(end) - offset(first));
  }
};

// Where a member's own block is an argument, it may be the same memory as its place in the whole.

/// Up and down a binomial tree. Only the root has `all`.
Task gather(Team& team, ConstBytes own, Bytes all, Rank root);
Task scatter(Team& team, ConstBytes all, Bytes own, Rank root);

/// Straight to and from the root, which alone knows the sizes.
Task gather_directly(Team& team, ConstBytes own, std::vector<Bytes> blocks, Rank root);
Task scatter_directly(Team& team, std::vector<ConstBytes> blocks, Bytes own, Rank root);

/// By Bruck's algorithm.
Task allgather(Team& team, ConstBytes own, Bytes all, Partition partition);

/// Pairwise, with engine.alltoall_window steps under way. Empty blocks are not sent.
Task alltoall_directly(Team& team, std::vector<ConstBytes> out, std::vector<Bytes> in);

/// By halving round a ring, or if the operation does not commute, by reducing and then scattering.
Task reduce_scatter(Team& team, ConstBytes input, Bytes result, Reduction reduction,
                    Partition partition);

/// By recursive doubling. The exclusive form leaves member 0's result alone.
Task scan(Team& team, ConstBytes input, Bytes result, Reduction reduction, bool exclusive);

}  // namespace pollab::mpi::algorithms
