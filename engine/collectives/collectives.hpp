// Collectives over point-to-point messages, for groups of any size.
//
//   run(endpoint, group, barrier);
//   const Request request = start(endpoint, group, broadcast, data, root);
//
// Inside another task, await them: `co_await barrier(team)`.
#pragma once

#include <functional>

#include "pollab/engine/collectives/task.hpp"

namespace pollab::collectives {

/// An associative operation. Unless it commutes, operands are combined in the order of their
/// members. Either way, every member gets the same bits.
struct Reduction {
  /// Sets `right` to `left` combined with `right`, element by element, as an MPI_User_function
  /// does.
  std::function<void(ConstBytes left, Bytes right)> combine;
  /// Buffers may be split at multiples of this. Zero keeps them whole.
  std::size_t element_bytes = 0;
  /// Allows a ring, and two levels where a node's members are not consecutive.
  bool commutes = false;

  /// Combines, and pays for it.
  void apply(Team& team, ConstBytes left, Bytes right) const;
};

/// Sends to one member while it receives from another.
Task exchange(Team& team, ConstBytes out, Rank to, Bytes in, Rank from);

// These three run the algorithm that their key names, in the levels that engine.collective_levels
// asks for. docs/concepts/collectives.md says what `auto` chooses, and why.

Task barrier(Team& team);

/// The root's memory is only read.
Task broadcast(Team& team, Bytes data, Rank root);

/// The two buffers have the same size, and may be the same memory.
Task allreduce(Team& team, ConstBytes input, Bytes result, Reduction reduction);

/// Up a binomial tree. Unless the operation commutes, the tree ends at member 0, which keeps the
/// operands in order. Only the root has `result`.
Task reduce(Team& team, ConstBytes input, Bytes result, Reduction reduction, Rank root);

/// Block i of `input` goes to member i, and block i of `result` comes from it, by the algorithm
/// that engine.alltoall names. The two buffers have the same size, and may be the same memory.
Task alltoall(Team& team, ConstBytes input, Bytes result);

/// One round's packing in Bruck's algorithm: copies the blocks whose index has `bit` set, and
/// returns the part of `packed` that they fill.
Bytes pack_blocks(ConstBytes blocks, Rank bit, std::size_t block_bytes, Bytes packed);

/// Whether `alltoall` runs Bruck's algorithm.
[[nodiscard]] bool uses_bruck(const EngineConfig& config, Rank members, std::size_t block_bytes);

}  // namespace pollab::collectives
