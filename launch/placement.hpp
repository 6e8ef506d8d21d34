// Which ranks share a node, and so talk through shared memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::launch {

enum class Nodes : std::uint8_t {
  as_specified,  ///< As JobSpec::ranks_per_node says.
  one,           ///< Every rank on the same node, whatever it says.
};

struct Placement {
  /// For each rank. Nodes are numbered from zero without gaps, and a node's ranks need not be
  /// consecutive.
  std::vector<std::int32_t> node_of;

  /// Consecutive ranks, `ranks_per_node` to a node.
  static Placement in_blocks(Rank ranks, Rank ranks_per_node);

  /// Every rank is sent this, so blocks and cycles take a few bytes, however many ranks they hold.
  [[nodiscard]] std::string encode() const;
  static Placement decode(const std::string& bytes);

  [[nodiscard]] bool same_node(Rank one, Rank other) const {
    return node_of[static_cast<std::size_t>(one)] == node_of[static_cast<std::size_t>(other)];
  }
  /// The ranks on `rank`'s node, itself included, in order.
  [[nodiscard]] std::vector<Rank> neighbours(Rank rank) const;
  [[nodiscard]] Rank most_ranks_per_node() const;
};

/// Which of a launcher's processes run a job.
struct Seating {
  std::vector<Rank> process_of;  ///< For each rank.
  Placement placement;
};

/// `machine_of` numbers each process's machine, from zero. `ranks_per_node` is as in JobSpec.
/// Throws InputError if the job does not fit.
[[nodiscard]] Seating seat_ranks(Rank ranks, Rank ranks_per_node,
                                 const std::vector<std::int32_t>& machine_of);

}  // namespace pollab::launch
