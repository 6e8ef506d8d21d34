// An MPI program's own loop of tests or probes that find nothing.
//
// Nobody can tell whether such a loop only waits, or counts its calls and will give up. So its
// calls are really made until it has used its share of platform.literal_tests. From then on, one
// call stands for many more at the pace measured so far, and the run says that this happened.
// If the job seems to hang, more calls are made first: see test_loops.hpp.
#pragma once

#include <optional>

#include "pollab/backends/sim/rank.hpp"
#include "pollab/mpi/simulated/stretching.hpp"

namespace pollab::mpi {

class TestLoop final : public sim::LoopObserver {
 public:
  TestLoop(sim::SimRank& rank, const ProgramClock& clock, TestLoops& all);

  [[gnu::flatten]] Picoseconds on_empty_test(const Schedule& schedule,
                                             Picoseconds longest) override;
  // Each of these two ends the loop.
  void on_arrival(Picoseconds visible_at) override;
  void on_window_written(Picoseconds visible_at) override;
  void on_other_work() override;
  /// A longer sleep than any before shows that the pace is no longer the loop's.
  void on_sleep(Picoseconds duration) override;

  void amend(Counters& counters) const override;
  [[nodiscard]] bool looks_endless() const override { return is_idle() && !watches_clock(); }
  [[nodiscard]] bool is_stuck() const override {
    return is_parked_ && looks_endless() && confirmed_at_call_ && clock_.alarm_due == never;
  }

  /// It is being stretched, and has not yet had its chance to give up.
  [[nodiscard]] bool may_be_counting() const {
    return is_parked_ && looks_endless() && !confirmed_at_call_;
  }
  /// Takes back the stretch, and makes more calls.
  void confirm_hang(Picoseconds now);

 private:
  struct Stretch {
    std::int64_t calls = 0;
    Picoseconds duration{0};
  };

  /// Totals of the calls that were really made, or the difference of two such.
  struct Sample {
    std::int64_t calls = 0;
    Picoseconds time{0};
    Counters counters;
  };

  /// Says whether this call may stand for more.
  [[nodiscard]] bool count_empty_test();
  [[nodiscard, gnu::noinline]] bool may_yet_find_data(const Schedule& schedule) const;
  /// Lets at most `longest` pass as if the loop had gone on, and says how long. The next call comes
  /// in time for whatever arrives meanwhile.
  [[gnu::noinline]] Picoseconds stretch(Picoseconds longest);
  void park_until(Picoseconds end);
  [[nodiscard]] Counters read_counters() const;
  void begin();
  void restart();
  [[nodiscard]] bool has_set_new_deadline();
  [[gnu::noinline]] void end_lap();
  [[nodiscard]] std::int64_t share() const;
  void take_sample();
  [[nodiscard]] bool is_idle() const { return pace_ && !works_; }
  [[nodiscard]] bool watches_clock() const { return clock_.readings != readings_before_pace_; }
  [[nodiscard]] Stretch most_within(Picoseconds limit) const;
  void charge(const Stretch& stretch);

  sim::SimRank& rank_;
  sim::Cluster& cluster_;
  sim::Thread& thread_;
  const ProgramClock& clock_;
  TestLoops& all_;
  /// No other thread needs its core or its lock, so nothing else depends on when it calls.
  bool is_alone_;

  std::int64_t calls_ = 0;
  Picoseconds began_at_{0};
  std::optional<Sample> sample_;
  std::optional<Sample> pace_;  ///< Between the last two samples.
  bool works_ = false;
  std::uint64_t readings_at_sample_ = 0;
  std::uint64_t readings_before_pace_ = 0;
  std::uint64_t readings_at_stretch_ = 0;
  std::uint64_t readings_at_call_ = 0;
  std::uint64_t fewest_readings_ = 0;  ///< Between two calls, where there were any.
  Picoseconds longest_sleep_{0};

  bool is_parked_ = false;
  bool was_stretched_ = false;
  /// Set once the job has seemed to hang. Up to this one, every call is made.
  std::optional<std::int64_t> confirmed_at_call_;
  Picoseconds first_visible_at_ = never;  ///< Of what has arrived during the stretch.
  Picoseconds woke_at_{0};
  Picoseconds window_written_at_ = never;  ///< While it was parked.
  int share_halvings_ = 0;

  Counters skipped_;
  Picoseconds skipped_time_{0};
};

}  // namespace pollab::mpi
