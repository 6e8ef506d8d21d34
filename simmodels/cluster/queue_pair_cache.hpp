// Which queue pairs' state an adapter has at hand: the most recently used.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace pollab::sim {

/// In an all-to-all every packet asks, so it is two small arrays and allocates nothing once full.
class QueuePairCache {
 public:
  explicit QueuePairCache(std::size_t capacity)
      : capacity_(capacity), chains_(std::bit_ceil(2 * capacity)) {
    entries_.reserve(capacity + 1);
    entries_.emplace_back();
  }

  /// Says whether another pair had to make way for this one, which is then at hand.
  bool evicts_for(std::uint64_t pair) {
    Place& chain = chain_of(pair);
    Place place = chain;
    while (place != none && entries_[place].pair != pair) place = entries_[place].next_in_chain;
    if (place != none) {
      leave_ring(place);
      join_as_newest(place);
      return false;
    }

    const bool is_full = entries_.size() > capacity_;
    if (is_full) {
      place = entries_[none].newer;
      leave_ring(place);
      Place* link = &chain_of(entries_[place].pair);
      while (*link != place) link = &entries_[*link].next_in_chain;
      *link = entries_[place].next_in_chain;
    } else {
      place = static_cast<Place>(entries_.size());
      entries_.emplace_back();
    }
    entries_[place] = {.pair = pair, .next_in_chain = chain};
    chain = place;
    join_as_newest(place);
    return is_full;
  }

 private:
  using Place = std::uint32_t;
  /// That entry holds no pair. It closes the ring between the newest and the oldest.
  static constexpr Place none = 0;

  struct Entry {
    std::uint64_t pair = 0;
    Place next_in_chain = none;
    Place newer = none;
    Place older = none;
  };

  Place& chain_of(std::uint64_t pair) {
    // The upper half of the product depends on both ranks.
    return chains_[(pair * 0x9e3779b97f4a7c15U >> 32) & (chains_.size() - 1)];
  }
  void leave_ring(Place place) {
    const Entry& entry = entries_[place];
    entries_[entry.newer].older = entry.older;
    entries_[entry.older].newer = entry.newer;
  }
  void join_as_newest(Place place) {
    const Place newest = entries_[none].older;
    entries_[place].older = newest;
    entries_[place].newer = none;
    entries_[newest].newer = entries_[none].older = place;
  }

  std::size_t capacity_;
  std::vector<Place> chains_;  ///< The first entry for each hash.
  std::vector<Entry> entries_;
};

}  // namespace pollab::sim
