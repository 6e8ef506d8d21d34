// What a rank's computation has pushed out of its caches, and what fetching that again costs.
//
// Everything has an age: the computation since the rank last used it. That gives the memory touched
// meanwhile, up to the working set, and the profile's curves give the cost.
#pragma once

#include <vector>

#include "pollab/engine/schedule.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

/// One segment's part in a poll. Its first `stale` probes each cost `extra` more than warm ones.
struct ColdProbes {
  std::int64_t stale = 0;
  Picoseconds extra{0};
  std::int64_t made = 0;

  /// What the next so many probes add.
  [[nodiscard]] Picoseconds cost_of(std::int64_t probes) const {
    return extra * std::clamp<std::int64_t>(stale - made, 0, probes);
  }
};

class RankCaches {
 public:
  RankCaches(const Hardware& hardware, std::uint64_t working_set_bytes);

  void compute(Picoseconds cpu_time) { computed_ += cpu_time; }
  /// Computation that came in small pieces, between polls of this schedule.
  void compute_between_polls(Picoseconds cpu_time, const Schedule& schedule);

  /// What it costs to bring back the engine's own code and state.
  [[nodiscard]] Picoseconds use_engine() {
    return engine_used_at_ == computed_ ? Picoseconds{0} : fetch_engine();
  }

  /// The same for a strategy that keeps tables.
  [[nodiscard]] Picoseconds use_strategy();

  /// One for each segment. The poll counts its probes in them, and then calls `end_poll`.
  [[nodiscard, gnu::noinline]] std::span<ColdProbes> begin_poll(const Schedule& schedule,
                                                                const PollLimit& limit);
  [[gnu::noinline]] void end_poll(const Schedule& schedule);

 private:
  /// Members of a segment that were last probed at about the same time.
  struct Batch {
    std::int64_t members = 0;
    Picoseconds probed_at{0};  ///< As a value of `computed_`.
  };
  /// The oldest first. Members are counted and not named, so that a rank's thousands of rings take
  /// no memory: those of a segment are taken to be the newest, and its cursor to be at their
  /// oldest.
  using History = std::vector<Batch>;

  [[nodiscard]] Picoseconds cost_since(const ProbeCurve& curve, Picoseconds used_at) const;
  Picoseconds fetch_engine();
  [[nodiscard]] ColdProbes cold_probes(History& history, const Segment& segment,
                                       std::uint64_t passes) const;

  static History::iterator newest(History& history, std::int64_t members);
  static void shorten(History& history);

  const Hardware& hardware_;
  double working_set_bytes_;
  Picoseconds computed_{0};
  Picoseconds engine_used_at_{0};
  Picoseconds strategy_used_at_{0};
  std::vector<History> histories_;  ///< By segment.
  std::vector<ColdProbes> poll_;
};

}  // namespace pollab::sim
