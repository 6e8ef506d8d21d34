// When a polling loop would reach each of its probes, worked out instead of run.
//
// Times here are offsets from the start of the loop, with warm caches. A probe reads at the end of
// its cost.
#pragma once

#include <boost/container/small_vector.hpp>

#include "pollab/backends/sim/costs.hpp"

namespace pollab::sim {

class Timetable {
 public:
  /// A point at which the loop may end: a probe, or the end of an empty pass.
  struct Stop {
    static constexpr std::uint32_t no_segment = ~std::uint32_t{0};

    Picoseconds offset = never;
    std::int64_t empty_passes = 0;  ///< Whole ones, before it.
    std::uint32_t segment = no_segment;
    std::uint32_t member = 0;  ///< An index into the segment's members.

    [[nodiscard]] bool is_hit() const { return segment != no_segment; }
    /// A pass whose last probe hits is not empty.
    [[nodiscard]] bool precedes(const Stop& other) const {
      return offset < other.offset || (offset == other.offset && is_hit());
    }
  };

  /// A segment of rings or doorbells that is switched on.
  struct Scan {
    const PeerSet* members;
    Source source;
    bool follows_completions;
    std::uint32_t segment;
    std::int64_t size;
    std::int64_t probes_per_pass;
    std::int64_t cursor;
    Picoseconds probe_cost;
    Picoseconds start;  ///< Within a pass that does not poll the completion queue.
  };

  /// `pause` is the time between an empty pass and the next.
  void draw_up(const Schedule& schedule, const Costs& costs, Picoseconds pause);

  [[nodiscard]] std::span<const Scan> scans() const { return {scans_.data(), scans_.size()}; }

  // Each of these gives the first such stop whose offset is at least `earliest`, which is positive.
  [[nodiscard]] Stop probe_of(const Scan& scan, std::size_t member, Picoseconds earliest) const;
  [[nodiscard]] Stop completion_poll(Picoseconds earliest) const;
  [[nodiscard]] Stop end_of_pass(Picoseconds earliest) const;

  [[nodiscard]] Stop after_passes(std::int64_t passes) const {
    return {.offset = start_of(passes) - pause_, .empty_passes = passes};
  }
  /// How many of the scan's probes end before the offset, which is positive.
  [[nodiscard]] std::int64_t probes_before(const Scan& scan, Picoseconds offset) const;
  /// How many of the first `passes` poll the completion queue.
  [[nodiscard]] std::int64_t completion_polls_in(std::int64_t passes) const {
    if (passes <= skips_) return 0;
    return period_ == 1 ? passes - skips_ : (passes - skips_ + period_ - 1) / period_;
  }

 private:
  [[nodiscard]] Picoseconds start_of(std::int64_t pass) const {
    return passes_apart_ * pass + completion_cost_ * completion_polls_in(pass);
  }
  [[nodiscard]] Picoseconds start_of(const Scan& scan, std::int64_t pass) const {
    return passes_apart_ * pass + scan.start +
           completion_cost_ * completion_polls_in(scan.follows_completions ? pass + 1 : pass);
  }
  /// The last pass to start before the offset.
  [[nodiscard]] std::int64_t pass_before(Picoseconds offset) const;

  Picoseconds pause_{};
  Picoseconds passes_apart_{};  ///< If the first of the two does not poll the completion queue.
  Picoseconds completion_cost_{};
  Picoseconds completion_end_{};  ///< Within a pass.
  std::uint32_t completion_segment_ = 0;
  std::int64_t period_ = 1;
  std::int64_t skips_ = 0;
  boost::container::small_vector<Scan, 2> scans_;
};

}  // namespace pollab::sim
