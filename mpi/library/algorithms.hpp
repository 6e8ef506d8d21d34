// The collectives that MPI has beyond the engine's own, on packed data and for groups of any size.
#pragma once

#include <vector>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/gauge.hpp"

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

/// Up and down a binomial tree. Only the root has `all`. What receives a block may be longer than
/// it, if there is a gauge. A root that gathers takes the blocks to be as long as its own.
Task gather(Team& team, Gauge* gauge, ConstBytes own, Bytes all, Rank root);
/// For the root of a gather whose own block is in its place, and so tells nothing of the size.
Task gather_in_place(Team& team, Gauge* gauge, Bytes all);
Task scatter(Team& team, Gauge* gauge, ConstBytes all, Bytes own, Rank root);

/// Straight to and from the root, which alone knows the sizes.
Task gather_directly(Team& team, ConstBytes own, std::vector<Bytes> blocks, Rank root);
Task scatter_directly(Team& team, std::vector<ConstBytes> blocks, Bytes own, Rank root);

/// By Bruck's algorithm.
Task allgather(Team& team, ConstBytes own, Bytes all, Partition partition);

/// Pairwise, with engine.alltoall_window steps under way. Empty blocks are not sent.
Task alltoall_directly(Team& team, std::vector<ConstBytes> out, std::vector<Bytes> in);

template <class Span>
struct Parcel {
  Span bytes;
  Rank member = 0;
};
using Outgoing = std::vector<Parcel<ConstBytes>>;
using Incoming = std::vector<Parcel<Bytes>>;

/// Starts them all at once, in order. Empty ones are not sent.
Task deliver(Team& team, Outgoing out, Incoming in);

/// By halving round a ring, or if the operation does not commute, by reducing and then scattering.
Task reduce_scatter(Team& team, ConstBytes input, Bytes result, Reduction reduction,
                    Partition partition);

/// By recursive doubling. The exclusive form leaves member 0's result alone.
Task scan(Team& team, ConstBytes input, Bytes result, Reduction reduction, bool exclusive);

}  // namespace pollab::mpi::algorithms
