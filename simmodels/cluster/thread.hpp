// A simulated thread: a clock of its own, on which CPU time adds up.
//
// A thread runs ahead of the rest of the simulation, and parks only when it needs to know what the
// others have done by its own time. One that shares a core never runs ahead.
#pragma once

#include <array>
#include <cassert>

#include "pollab/simmodels/cluster/activity.hpp"
#include "pollab/simmodels/cluster/core.hpp"
#include "pollab/simmodels/cluster/kernel.hpp"
#include "pollab/simmodels/cluster/noise.hpp"
#include "pollab/simmodels/cluster/trace.hpp"

namespace pollab::sim {

class alignas(host_line_bytes) Thread final : public EventTarget, public Actor {
 public:
  struct Placement {
    Trace::Track track;
    Core* shared_core = nullptr;
    Noise noise;
    Trace* trace = nullptr;
  };

  /// The thread starts parked, until `wake_by`.
  Thread(Kernel& kernel, const Placement& placement);

  [[nodiscard]] Picoseconds now() const { return now_; }
  [[nodiscard]] Picoseconds spent(Activity activity) const {
    return spent_[static_cast<std::size_t>(activity)];
  }
  [[nodiscard]] Picoseconds cpu_time() const;
  [[nodiscard]] const Placement& placement() const { return placement_; }
  /// That of the placement, which an undisturbed thread can leave out of the host's caches.
  [[nodiscard]] const Noise& noise() const {
    static constexpr Noise silence;
    return is_undisturbed_ ? silence : placement_.noise;
  }
  /// It has its own core, no noise, and no trace.
  [[nodiscard]] bool is_undisturbed() const { return is_undisturbed_; }
  /// Parked until another thread or a packet wakes it.
  [[nodiscard]] bool is_blocked() const { return parked_ && wake_at_ == never && !awaits_core_; }

  // Called by the thread itself.
  void spend(Activity activity, Picoseconds cpu_time) {
    assert(cpu_time >= Picoseconds{0});
    kernel_.prefetch_a_little();
    if (!is_undisturbed_) return spend_in_turns(activity, cpu_time);
    now_ += cpu_time;
    spent_[static_cast<std::size_t>(activity)] += cpu_time;
  }
  void sleep(Picoseconds duration);
  void yield();
  /// Off the core until the deadline, or an earlier `wake_by`. It costs nothing by itself.
  void block_until(Picoseconds deadline);
  void leave_core();
  /// Returns once everything up to `lookahead` before this thread's time has happened.
  void catch_up(Picoseconds lookahead = Picoseconds{0}) {
    if (kernel_.may_be_disturbed_by(now_, lookahead)) park_until(now_);
  }

  // The steps of `spend`, for work whose end is not known when it starts.
  void take_core() {
    if (!is_undisturbed_ && placement_.shared_core != nullptr) take_shared_core();
  }
  /// Keeps the core busy until `end`, the end of the turn, or an earlier `wake_by`, which others
  /// promise to call at least `lookahead` in advance.
  [[gnu::flatten]] void work_until(Picoseconds end, Activity activity, Picoseconds lookahead);
  void account(Activity activity, Picoseconds cpu_time) {
    spent_[static_cast<std::size_t>(activity)] += cpu_time;
  }
  /// For time that the caller accounts for. Going back is safe only while the thread affects
  /// nobody.
  void set_clock(Picoseconds time) { now_ = time; }

  /// From the thread itself. The list counts from its Actor.
  void set_working_set(LineList& lines) {
    kernel_.finish_prefetching();
    lines.finish(working_set);
  }

  void prefetch_for_waking() const { prefetch_line(&wake_at_); }
  /// Called by others. It has no effect on a thread that is due to wake by then.
  void wake_by(Picoseconds time);

 private:
  [[gnu::flatten]] void on_event(Picoseconds time) override;
  [[gnu::flatten]] void prefetch() const override;
  void park_until(Picoseconds time);
  [[gnu::noinline]] void spend_in_turns(Activity activity, Picoseconds cpu_time);
  void take_shared_core();

  Kernel& kernel_;
  Picoseconds now_{0};
  Picoseconds wake_at_ = never;
  bool parked_ = true;
  bool awaits_core_ = false;
  bool was_asleep_ = false;
  bool is_undisturbed_;
  std::uint32_t order_;  ///< That of its events.
  std::array<Picoseconds, activity_count> spent_{};
  Placement placement_;
};

}  // namespace pollab::sim
