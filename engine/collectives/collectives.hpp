// Barrier, broadcast, allreduce and alltoall over point-to-point messages, for groups of any size.
//
//   run(endpoint, group, barrier);
//   const Request request = start(endpoint, group, broadcast, data, root);
//
// Inside another task, await them: `co_await barrier(team)`.
#pragma once

#include <functional>

#include "pollab/engine/collectives/task.hpp"

namespace pollab::collectives {

/// An associative operation. Operands are always combined in the order of their members, so it need
/// not commute, and every member gets the same bits.
struct Reduction {
  /// Sets `right` to `left` combined with `right`, element by element, as an MPI_User_function
  /// does.
  std::function<void(ConstBytes left, Bytes right)> combine;
  /// Buffers may be split at multiples of this. Zero keeps them whole.
  std::size_t element_bytes = 0;

  /// Combines, and pays for it.
  void apply(Team& team, ConstBytes left, Bytes right) const;
};

/// Sends to one member while it receives from another.
Task exchange(Team& team, ConstBytes out, Rank to, Bytes in, Rank from);

/// By dissemination.
Task barrier(Team& team);

/// Down a binomial tree.
Task broadcast(Team& team, Bytes data, Rank root);

/// By recursive doubling, or for long buffers by reduce-scatter and allgather. The two buffers have
/// the same size, and may be the same memory.
Task allreduce(Team& team, ConstBytes input, Bytes result, Reduction reduction);

/// Block i of `input` goes to member i, and block i of `result` comes from it, by the algorithm
/// that engine.alltoall names. The two buffers have the same size, and may be the same memory.
Task alltoall(Team& team, ConstBytes input, Bytes result);

/// One round's packing in Bruck's algorithm: copies the blocks whose index has `bit` set, and
/// returns the part of `packed` that they fill.
Bytes pack_blocks(ConstBytes blocks, Rank bit, std::size_t block_bytes, Bytes packed);

/// Whether `alltoall` runs Bruck's algorithm, and not the pairwise one.
[[nodiscard]] bool uses_bruck(const EngineConfig& config, Rank members, std::size_t block_bytes);

}  // namespace pollab::collectives
