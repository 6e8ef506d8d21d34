// A polling loop described as data. A strategy writes it and a fabric executes it, so that the
// simulator can work out where the loop would be without running it. `run_pass` defines its
// meaning.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "pollab/engine/peer_set.hpp"
#include "pollab/engine/types.hpp"

namespace pollab {

enum class Source : std::uint8_t { rings, doorbells, completions };

/// One stretch of a pass: a cursor that walks round some peers, or a poll of the completion queue.
struct Segment {
  static constexpr std::uint32_t all_members = std::numeric_limits<std::uint32_t>::max();

  Source source = Source::rings;
  /// Peers that have a ring here. Null or empty switches a segment of rings or doorbells off.
  const PeerSet* members = nullptr;
  std::uint32_t probes_per_pass = all_members;
  /// The next probe goes to the first member from this rank on, wrapping round.
  Rank cursor = 0;

  [[nodiscard]] std::size_t member_count() const {
    return members != nullptr ? members->size() : 0;
  }
  [[nodiscard]] std::size_t probe_count() const {
    return std::min<std::size_t>(probes_per_pass, member_count());
  }
  [[nodiscard]] std::size_t cursor_index() const {
    const std::size_t index = cursor == 0 ? 0 : members->count_below(cursor);
    return index < members->size() ? index : 0;
  }
};

struct Schedule {
  /// Exactly one is the completion queue, which flow control and finalize depend on.
  std::vector<Segment> segments;
  /// Units of Work::bookkeeping at the start of each pass, on top of the fabric's cost for a pass.
  std::uint32_t overhead = 0;
  /// The completion queue is polled on every m-th pass that gets as far as its segment.
  std::uint32_t completion_period = 1;
  /// When the strategy's `on_deadline` is due. The engine folds this into PollLimit::deadline.
  Picoseconds deadline = never;

  /// Whether the pass after a hit starts just beyond it. The engine sets this from `scan_start`.
  bool rotating = true;
  std::uint32_t first_segment = 0;
  std::uint32_t completion_skips_left = 0;

  /// The most packets that the engine takes from a ring at a hit, if engine.ring_batch is less.
  std::uint32_t ring_batch = 1;

  /// How many empty passes it takes to have looked everywhere once.
  [[nodiscard]] std::uint64_t passes_to_cover() const {
    std::uint64_t passes = std::max(completion_period, completion_skips_left + 1);
    for (const Segment& segment : segments) {
      const std::size_t probes = segment.probe_count();
      if (probes > 0) passes = std::max(passes, (segment.member_count() + probes - 1) / probes);
    }
    return passes;
  }

  /// Moves the cursors on after a hit, which in a segment of rings or doorbells was on `peer`.
  void note_hit(std::size_t segment_index, Rank peer) {
    Segment& segment = segments[segment_index];
    if (rotating || segment.probe_count() < segment.member_count()) segment.cursor = peer + 1;
    if (rotating) {
      const std::size_t next = segment_index + 1;
      first_segment = static_cast<std::uint32_t>(next == segments.size() ? 0 : next);
    }
  }
};

/// When a fabric's `poll` gives up. Each limit is looked at only when an empty pass has ended.
struct PollLimit {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
  enum class Pause : std::uint8_t { none, yield, sleep };

  std::uint64_t passes = unlimited;
  Picoseconds deadline = never;    ///< Stop at the first end of a pass at or after this.
  bool until_lock_wanted = false;  ///< Stop once the rank's other thread is waiting in `lock`.
  Pause pause = Pause::none;       ///< What to do between an empty pass and the next.
  Picoseconds sleep_interval{0};
};

struct PollResult {
  bool found = false;
  Source source = Source::rings;
  Rank peer = 0;  ///< Whose ring or doorbell it was.
};

/// Runs one pass, up to its first hit. The caller has paid the pass's overhead.
///
/// `prober.scan(segment, first, count)` probes the members with indices from `first` on, in order,
/// and returns how many were empty before one was not, or `count`. `prober.poll_completions()`
/// says whether the completion queue had entries.
template <class Prober>
PollResult run_pass(Schedule& schedule, Prober& prober) {
  const std::size_t segment_count = schedule.segments.size();
  std::size_t index = schedule.first_segment;
  for (std::size_t step = 0; step < segment_count; ++step, ++index) {
    if (index == segment_count) index = 0;
    Segment& segment = schedule.segments[index];

    if (segment.source == Source::completions) {
      if (schedule.completion_skips_left > 0) {
        --schedule.completion_skips_left;
        continue;
      }
      schedule.completion_skips_left = schedule.completion_period - 1;
      if (!prober.poll_completions()) continue;
      schedule.note_hit(index, 0);
      return {.found = true, .source = Source::completions};
    }

    const std::size_t probes = segment.probe_count();
    if (probes == 0) continue;
    const std::size_t size = segment.member_count();
    std::size_t position = segment.cursor_index();
    for (std::size_t left = probes; left > 0;) {
      const std::size_t run = std::min(left, size - position);
      const std::size_t empty = prober.scan(segment, position, run);
      if (empty < run) {
        const Rank peer = (*segment.members)[position + empty];
        schedule.note_hit(index, peer);
        return {.found = true, .source = segment.source, .peer = peer};
      }
      left -= run;
      position = position + run == size ? 0 : position + run;
    }
    if (probes < size) segment.cursor = (*segment.members)[position];
  }
  return {};
}

}  // namespace pollab
