// How far a simulation has come, for the process that waits for it. None of it changes a result.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "pollab/engine/types.hpp"

namespace pollab {

/// It lies in memory that processes share, and one thread writes to it.
class RunGauge {
 public:
  void set_simulated_time(Picoseconds time) { simulated_.store(time, std::memory_order_relaxed); }
  [[nodiscard]] Picoseconds simulated_time() const { return simulated_; }
  /// From 0 to 1: the mean over the ranks that have said how far they are.
  [[nodiscard]] std::optional<double> share_done() const;

 private:
  friend class RankProgress;

  std::atomic<Picoseconds> simulated_{};
  std::atomic<std::int64_t> ranks_ = 0;
  std::atomic<double> sum_of_shares_ = 0;
};

/// One rank's part in the gauge of the run that this process makes, if anybody reads that.
class RankProgress {
 public:
  /// It has done so many of all its steps.
  void reach(std::int64_t done, std::int64_t all);

 private:
  std::optional<double> share_;
};

/// A process has one, which its children inherit.
struct RunWatch {
  /// For the next run, if that is simulated.
  RunGauge* gauge = nullptr;
  /// If set, it is called at this interval while the process waits for a simulation.
  std::function<void()> tick;
  std::chrono::milliseconds interval{1000};
};

[[nodiscard]] RunWatch& run_watch();

/// Ticks until the child has ended, and leaves it to be waited for. It may return sooner.
void tick_until_ended(pid_t child);

}  // namespace pollab
