// The trees and slices that the algorithms are built from.
#pragma once

#include <algorithm>
#include <bit>

#include "pollab/engine/collectives/task.hpp"

namespace pollab::collectives {

/// The largest that is at most `count`, or zero if that is zero.
[[nodiscard]] inline Rank power_of_two_within(Rank count) {
  return static_cast<Rank>(std::bit_floor(static_cast<unsigned>(count)));
}

/// A member's part in a binomial tree. Its subtree is itself and the members just after it.
struct Branch {
  Branch(const Team& team, Rank root)
      : place(team.behind(root)),
        to_parent(place & -place),
        members(place == 0 ? team.size() : std::min(to_parent, team.size() - place)) {}

  [[nodiscard]] bool is_root() const { return place == 0; }
  /// Zero at a leaf. Each further child is half as far.
  [[nodiscard]] Rank to_widest_child() const { return power_of_two_within(members - 1); }

  Rank place;  ///< Counted from the root.
  Rank to_parent;
  Rank members;
};

/// Broadcasts down that tree.
Task down_tree(Team& team, Bytes data, Rank root);

/// A buffer cut between elements into `count` slices, the longer ones first.
struct EvenSlices {
  Bytes whole;
  Rank count = 1;
  std::size_t element_bytes = 1;

  /// From slice `first` up to `end`. Those past the last are empty.
  [[nodiscard]] Bytes run(Rank first, Rank end) const {
    return whole.first(offset(end)).subspan(offset(first));
  }
  [[nodiscard]] Bytes operator[](Rank index) const { return run(index, index + 1); }

  [[nodiscard]] std::size_t offset(Rank index) const {
    if (index >= count) return whole.size();
    const std::size_t elements = (whole.size() + element_bytes - 1) / element_bytes;
    const auto slices = static_cast<std::size_t>(count);
    const auto before = static_cast<std::size_t>(index);
    return (before * (elements / slices) + std::min(before, elements % slices)) * element_bytes;
  }
};

}  // namespace pollab::collectives
