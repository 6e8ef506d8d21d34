// Measures the time between two MPI calls. What the kernel gave to other processes is left out, so
// that a crowded machine can record too. What the rank slept or waited for a file is told apart.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <utility>

namespace pollab::record {

class GapTimer {
 public:
  struct Gap {
    std::int64_t awake_ns = 0;
    std::int64_t asleep_ns = 0;
  };

  /// `thread` is anything that differs between threads, each of which has its own CPU clock.
  void start(const void* thread) {
    started_ns_ = read(CLOCK_MONOTONIC);
    const bool is_new_thread = std::exchange(thread_, thread) != thread;
    if (started_ns_ - compared_at_ns_ < long_gap_ns && !is_new_thread) return;
    static_cast<void>(compare_clocks(started_ns_));
    started_ns_ = read(CLOCK_MONOTONIC);
  }

  [[nodiscard]] Gap stop(const void* thread) {
    const std::int64_t now_ns = read(CLOCK_MONOTONIC);
    const std::int64_t elapsed_ns = now_ns - started_ns_;
    if (elapsed_ns < long_gap_ns || thread != thread_) return {elapsed_ns, 0};
    const Absence absence = compare_clocks(now_ns);
    const std::int64_t absent_ns = std::clamp<std::int64_t>(absence.nanoseconds, 0, elapsed_ns);
    return {elapsed_ns - absent_ns, absence.was_voluntary ? absent_ns : 0};
  }

 private:
  /// The CPU clock takes a system call to read, which shorter gaps do not pay for.
  static constexpr std::int64_t long_gap_ns = 40'000;
  static constexpr std::int64_t shortest_absence_ns = 5'000;

  struct Absence {
    std::int64_t nanoseconds = 0;
    bool was_voluntary = false;
  };

  static std::int64_t read(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  }

  /// How long the thread has been off its core since the last call.
  Absence compare_clocks(std::int64_t now_ns) {
    compared_at_ns_ = now_ns;
    const std::int64_t lag_ns = now_ns - read(CLOCK_THREAD_CPUTIME_ID);
    const std::int64_t absent_ns = lag_ns - std::exchange(lag_ns_, lag_ns);
    if (absent_ns >= 0 && absent_ns < shortest_absence_ns) return {absent_ns, false};
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return {absent_ns, std::exchange(sleeps_, usage.ru_nvcsw) != usage.ru_nvcsw};
  }

  const void* thread_ = nullptr;
  std::int64_t started_ns_ = 0;
  std::int64_t compared_at_ns_ = 0;
  std::int64_t lag_ns_ = 0;
  long sleeps_ = 0;
};

}  // namespace pollab::record
