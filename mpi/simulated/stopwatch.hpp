// Measures a rank's computation between two calls, leaving out time that the host gave to others.
//
// The thread's CPU clock would do that directly, but reading it is a system call, which takes
// longer than most of the gaps between MPI calls. So it only corrects long gaps.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

namespace pollab::mpi {

class Stopwatch {
 public:
  using Nanoseconds = std::chrono::nanoseconds;

  void start() {
    started_ = read(CLOCK_MONOTONIC);
    if (started_ - compared_at_ < long_gap) return;
    const Nanoseconds cpu = read(CLOCK_THREAD_CPUTIME_ID);
    started_ = read(CLOCK_MONOTONIC);
    compare_clocks(started_, cpu);
  }

  /// A thread that waits for others that work for it cannot tell that from losing its core.
  [[nodiscard]] Nanoseconds stop(bool counts_waits) {
    static const Nanoseconds overhead = reading_cost();
    const Nanoseconds stopped = read(CLOCK_MONOTONIC);
    Nanoseconds elapsed = stopped - started_;
    if (elapsed >= long_gap && !counts_waits)
      elapsed -= std::max(compare_clocks(stopped, read(CLOCK_THREAD_CPUTIME_ID)), Nanoseconds{0});
    return std::max(elapsed - overhead, Nanoseconds{0});
  }

 private:
  static constexpr Nanoseconds long_gap = std::chrono::microseconds{20};

  static Nanoseconds read(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds{time.tv_sec} + Nanoseconds{time.tv_nsec};
  }

  static Nanoseconds reading_cost() {
    Nanoseconds least = long_gap;
    for (int trial = 0; trial < 100; ++trial) {
      const Nanoseconds first = read(CLOCK_MONOTONIC);
      least = std::min(least, read(CLOCK_MONOTONIC) - first);
    }
    return least;
  }

  /// How long the thread has been off its core since the last call. `time` is the very reading that
  /// bounds the gap, since the thread may well lose its core in the system call for `cpu`.
  static Nanoseconds compare_clocks(Nanoseconds time, Nanoseconds cpu) {
    compared_at_ = time;
    const Nanoseconds before = std::exchange(lag_, compared_at_ - cpu);
    return lag_ - before;
  }

  Nanoseconds started_{0};
  // All ranks run on one thread, so a comparison serves them all.
  static inline Nanoseconds compared_at_{0};
  static inline Nanoseconds lag_{0};
};

}  // namespace pollab::mpi
