// Watches an application's own loop of tests. It cannot be proved endless, so it gets a time limit.
#pragma once

#include <functional>
#include <memory>

#include "pollab/backends/sim/host.hpp"
#include "pollab/backends/sim/working_set.hpp"

namespace pollab::sim {

/// Whoever runs a rank's program may follow its loops with one of these, and cut them short.
class LoopObserver {
 public:
  /// As far as most empty tests read.
  static constexpr std::size_t usual_bytes = 128;

  virtual ~LoopObserver() = default;

  /// For a test with nothing on its way to being visible. It may let at most `longest` pass as if
  /// the loop had gone on, and says how long.
  virtual Picoseconds on_empty_test(const Schedule& schedule, Picoseconds longest) = 0;
  virtual void on_arrival(Picoseconds visible_at) = 0;
  /// A loop may be watching the memory, which has changed already.
  virtual void on_window_written(Picoseconds visible_at) { on_arrival(visible_at); }
  /// The rank posts, or begins a blocking wait.
  virtual void on_other_work() = 0;
  virtual void on_sleep(Picoseconds duration) = 0;

  /// Adds what the calls that it has left out would have counted.
  virtual void amend(Counters& counters) const = 0;
  /// The loop shows no sign of ending by itself.
  [[nodiscard]] virtual bool looks_endless() const = 0;
  /// Only an arrival or the timeout will end it.
  [[nodiscard]] virtual bool is_stuck() const = 0;
  /// That is certain, as it is of a blocking wait.
  [[nodiscard]] virtual bool waits_for_ever() const { return false; }
};

class TestWatch {
 public:
  explicit TestWatch(SimHost& host) : host_(host) {}

  /// The observer is made at the first empty test, so that other programs never pay to inform it.
  void observe_with(std::function<std::unique_ptr<LoopObserver>()> make_observer) {
    make_observer_ = std::move(make_observer);
  }

  /// Ends the job once such tests have gone on for engine.stall_timeout.
  [[gnu::flatten, gnu::noinline]] void on_empty_test(const Schedule& schedule,
                                                     Picoseconds deadline);
  void on_arrival(Picoseconds visible_at) {
    all_visible_at_ = std::max(all_visible_at_, visible_at);
    if (observer_) observer_->on_arrival(visible_at);
  }
  void on_window_written(Picoseconds visible_at) {
    if (observer_) observer_->on_window_written(visible_at);
  }
  void on_other_work() {
    if (observer_) observer_->on_other_work();
  }
  void on_blocking() {
    stall_ = {};
    on_other_work();
  }
  void on_sleep(Picoseconds duration) {
    if (observer_) observer_->on_sleep(duration);
  }

  void amend(Counters& counters) const {
    if (observer_) observer_->amend(counters);
  }
  [[nodiscard]] bool looks_endless() const { return observer_ && observer_->looks_endless(); }
  [[nodiscard]] bool is_stuck() const { return observer_ && observer_->is_stuck(); }
  [[nodiscard]] bool waits_for_ever() const { return observer_ && observer_->waits_for_ever(); }

  void list_working_set(LineList& lines, WorkingSet set) const {
    if (set == WorkingSet::messages) return lines.add_between(this, &stall_);
    lines.add_between(this, &make_observer_);
    if (observer_) lines.add(observer_.get(), LoopObserver::usual_bytes);
  }

 private:
  /// A run of tests that have found nothing.
  struct Stall {
    Picoseconds duration{0};
    Picoseconds last_test = never;
    std::uint64_t deliveries = 0;  ///< The whole job's, when it began.
  };

  void consult_observer(const Schedule& schedule, Picoseconds deadline);
  [[gnu::noinline]] void age_caches(const Schedule& schedule);

  Picoseconds all_visible_at_{0};  ///< Of everything that has arrived.
  std::unique_ptr<LoopObserver> observer_;
  SimHost& host_;
  Stall stall_;
  Picoseconds skipped_computing_{0};
  std::function<std::unique_ptr<LoopObserver>()> make_observer_;
};

}  // namespace pollab::sim
