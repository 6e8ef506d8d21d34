// A set of peers in rank order. "Everyone" is a range, so it costs nothing at any job size.
#pragma once

#include <algorithm>
#include <cassert>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

class PeerSet {
 public:
  /// An empty set that can grow.
  PeerSet() = default;

  /// The fixed set of ranks below `end`, other than `self`.
  static PeerSet everyone(Rank end, Rank self) {
    PeerSet set;
    set.end_ = end;
    set.self_ = self;
    return set;
  }

  [[nodiscard]] bool is_range() const { return end_ > 0; }
  /// The members of a set that is not a range.
  [[nodiscard]] std::span<const Rank> listed() const { return listed_; }

  [[nodiscard]] std::size_t size() const {
    return is_range() ? static_cast<std::size_t>(end_ - 1) : listed_.size();
  }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] Rank operator[](std::size_t index) const {
    if (!is_range()) return listed_[index];
    const auto rank = static_cast<Rank>(index);
    return rank < self_ ? rank : rank + 1;
  }

  /// How many members are below `rank`, which for a member is its index.
  [[nodiscard]] std::size_t count_below(Rank rank) const {
    if (is_range()) return static_cast<std::size_t>(std::min(rank, end_) - (rank > self_ ? 1 : 0));
    return static_cast<std::size_t>(std::lower_bound(listed_.begin(), listed_.end(), rank) -
                                    listed_.begin());
  }

  [[nodiscard]] bool contains(Rank rank) const {
    if (is_range()) return rank >= 0 && rank < end_ && rank != self_;
    return std::binary_search(listed_.begin(), listed_.end(), rank);
  }

  void insert(Rank rank) {
    assert(!is_range());
    const auto place = std::lower_bound(listed_.begin(), listed_.end(), rank);
    if (place == listed_.end() || *place != rank) listed_.insert(place, rank);
  }

  void erase(Rank rank) {
    assert(!is_range());
    const auto place = std::lower_bound(listed_.begin(), listed_.end(), rank);
    if (place != listed_.end() && *place == rank) listed_.erase(place);
  }

 private:
  std::vector<Rank> listed_;
  Rank end_ = 0;
  Rank self_ = 0;
};

}  // namespace pollab
