// The journeys that a rank's coming completions would be the end of, whose requests may be gone by
// then: acknowledgements, finished transfers, and whatever wakes a thread.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "pollab/backends/sim/path/journey.hpp"

namespace pollab::sim {

class Expectations {
 public:
  void add(Picoseconds date, const Journey& journey) {
    auto place = entries_.end();
    while (place != first() && (place - 1)->date > date) --place;
    entries_.insert(place, {date, journey});
  }
  /// Null if there is none.
  [[nodiscard]] const Journey* find(Picoseconds date) {
    const auto place = std::ranges::lower_bound(first(), entries_.end(), date, {}, &Entry::date);
    return place != entries_.end() && place->date == date ? &place->journey : nullptr;
  }
  void forget_before(Picoseconds date) {
    while (first() != entries_.end() && first()->date < date) ++forgotten_;
    if (forgotten_ == 0 || 2 * forgotten_ < std::ssize(entries_)) return;
    entries_.erase(entries_.begin(), first());
    forgotten_ = 0;
  }

 private:
  struct Entry {
    Picoseconds date;
    Journey journey;
  };
  using Entries = boost::container::small_vector<Entry, 6>;

  [[nodiscard]] Entries::iterator first() { return entries_.begin() + forgotten_; }

  std::ptrdiff_t forgotten_ = 0;
  /// By date.
  Entries entries_;
};

}  // namespace pollab::sim
