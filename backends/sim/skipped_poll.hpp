// One call of `poll`, without running its empty passes: the thread parks until the first probe that
// would hit. Host time does not depend on how many probes that skips.
#pragma once

#include "pollab/backends/sim/caches.hpp"
#include "pollab/backends/sim/inbox.hpp"
#include "pollab/backends/sim/timetable.hpp"
#include "pollab/job/counting_prober.hpp"
#include "pollab/simmodels/cluster/thread.hpp"

namespace pollab::sim {

class SkippedPoll {
 public:
  /// With one segment of rings.
  static constexpr std::size_t usual_bytes = 256;

  /// `cold` has an entry for each segment, or none. All must last until `settle`.
  void begin(Thread& thread, Schedule& schedule, const PollLimit& limit, const Costs& costs,
             std::span<ColdProbes> cold);

  /// Works towards the earliest stop that the inbox, the limit or `deadline` gives. Returns false
  /// if the thread lost its core first, and then has to be called again.
  bool run_turn(const Inbox& inbox, Picoseconds deadline, Picoseconds lookahead);
  /// Brings the schedule and the counts to where the loop would have left them.
  PollResult settle(ProbeCounts& counts, const Hardware& hardware);

  // News, which counts only while the thread is parked. A stop is provisional until it is reached.
  [[gnu::noinline]] void on_write(Source source, Rank peer, Picoseconds visible_at);
  void on_completion(Picoseconds visible_at);
  void on_deadline(Picoseconds deadline);

 private:
  using Stop = Timetable::Stop;

  [[gnu::noinline, gnu::flatten]] void search(const Timetable::Scan& scan, const RingIndex& index);
  bool consider(const Timetable::Scan& scan, std::size_t member, Picoseconds visible_at);
  void consider(const Stop& stop);
  [[nodiscard]] Picoseconds offset_seeing(Picoseconds date) const;
  [[nodiscard]] Picoseconds stop_date() const;
  void skip_empty_passes(ProbeCounts& counts);

  // Cold probes put off all that follows them, and change the order of nothing. So the timetable
  // stays that of warm caches, and these two convert between its offsets and the work done.
  [[nodiscard]] Picoseconds work_to(Picoseconds offset) const {
    return cold_total_ == Picoseconds{0} || offset == never ? offset
                                                            : offset + cold_cost_to(offset);
  }
  [[nodiscard, gnu::noinline]] Picoseconds offset_after(Picoseconds work) const;
  [[nodiscard, gnu::noinline]] Picoseconds cold_cost_to(Picoseconds offset) const;

  Thread* thread_ = nullptr;
  const Noise* noise_ = nullptr;
  Schedule* schedule_ = nullptr;
  const PollLimit* limit_ = nullptr;
  std::span<ColdProbes> cold_;
  Picoseconds cold_total_{0};  ///< What the cold probes cost, if the poll gets to them all.

  Stop stop_;
  bool in_turn_ = false;
  Picoseconds done_{0};    ///< The work of earlier turns on the core.
  Picoseconds origin_{0};  ///< The core's time, less the work, during this turn.
  Timetable timetable_;
};

}  // namespace pollab::sim
