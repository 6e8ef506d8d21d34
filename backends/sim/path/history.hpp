// The past of every path that may yet turn out to be critical. It is a tree of legs, each of which
// knows the one before it, so a path that nobody continues frees itself.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <deque>
#include <span>
#include <vector>

#include "pollab/job/critical_path.hpp"

namespace pollab::sim {

using PhaseId = std::uint8_t;

struct PathStretch {
  Picoseconds duration{0};
  PathPart part = PathPart::computing;
  PhaseId phase = 0;
};

inline constexpr std::size_t stretches_per_leg = 9;
using PathStretches = boost::container::small_vector<PathStretch, stretches_per_leg>;

/// Adds each of the first `count` to the first that has its part and phase, which loses their
/// order.
void sum_up(PathStretches& stretches, std::size_t count);

class PathHistory;
struct Leg;
using LegRef = boost::intrusive_ptr<Leg>;

/// Stretches in order of time. What follows it may branch off before its end.
struct alignas(64) Leg {
  LegRef before;
  PathHistory* history = nullptr;
  std::uint32_t holders = 0;
  Picoseconds begin{0};
  PathStretches stretches;
};

/// A path up to a moment.
struct PathEnd {
  LegRef leg;
  Picoseconds time{0};
};

class PathHistory {
 public:
  /// A path that continues `from`, and that the caller alone may extend.
  [[nodiscard]] PathEnd branch(const PathEnd& from);
  void extend(PathEnd& path, const PathStretch& stretch);

  /// Calls `visit(stretch)` for all of the path that lies between the two moments.
  template <class Visit>
  static void trace_back(const PathEnd& path, Picoseconds from, Picoseconds to, Visit visit) {
    to = std::min(to, path.time);
    for (const Leg* leg = path.leg.get(); leg != nullptr && from < to; leg = leg->before.get()) {
      visit_between(*leg, from, to, visit);
      to = std::min(to, leg->begin);
    }
  }

  [[nodiscard]] std::size_t legs() const { return legs_.size() - spare_.size(); }
  /// Keeps only sums for the time between two `cuts`, and nothing from before the first. They are
  /// in order, and the last is a moment after which everything stays as it is.
  void condense(std::span<const Picoseconds> cuts);

 private:
  friend void intrusive_ptr_add_ref(Leg* leg);
  friend void intrusive_ptr_release(Leg* leg);

  template <class Visit>
  static void visit_between(const Leg& leg, Picoseconds from, Picoseconds to, Visit& visit) {
    Picoseconds begin = leg.begin;
    for (const PathStretch& stretch : leg.stretches) {
      const Picoseconds end = begin + stretch.duration;
      const Picoseconds within = std::min(end, to) - std::max(begin, from);
      if (within > Picoseconds{0}) visit(PathStretch{within, stretch.part, stretch.phase});
      begin = end;
    }
  }
  static void merge_with_earlier(Leg& leg, Picoseconds earliest, Picoseconds end);
  void discard(Leg* leg);

  std::deque<Leg> legs_;
  std::vector<Leg*> spare_;
};

inline void intrusive_ptr_add_ref(Leg* leg) {
  ++leg->holders;
}

inline void intrusive_ptr_release(Leg* leg) {
  if (--leg->holders == 0) leg->history->discard(leg);
}

}  // namespace pollab::sim
