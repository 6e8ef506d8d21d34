// What a rank shows to its monitor thread. The rank pays one plain store for each change.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <mutex>

#include "pollab/engine/counters.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::launch {

enum class TimeUse : std::uint8_t {
  polling,
  matching,
  copying,
  posting,
  computing,
  sleeping,  ///< Because the application asked to.
  waiting,   ///< Off the core until an event, the lock or the next pass.
};

[[nodiscard]] constexpr TimeUse time_use_of(Work work) {
  if (work == Work::request || work == Work::match) return TimeUse::matching;
  if (work == Work::copy) return TimeUse::copying;
  return work == Work::reduce ? TimeUse::computing : TimeUse::polling;
}

/// Divides the application thread's time. The kernel says how much of it was spent on a core, and
/// samples of its `time_use` say on what.
class TimeSplit {
 public:
  /// Follows the calling thread.
  TimeSplit();

  /// Gives the CPU time since the last sample to `use`. Any thread may call these.
  void sample(TimeUse use);
  /// These two bracket a stretch whose use is known, and so needs no sample.
  void close_interval();
  void credit(TimeUse use);
  /// Fills the six times, which add up to the time since construction, and this thread's CPU time.
  void read(Counters& counters);

 private:
  void settle(TimeUse awake_use);

  std::mutex mutex_;
  clockid_t cpu_clock_{};
  std::chrono::nanoseconds settled_wall_{};
  std::chrono::nanoseconds settled_cpu_{};
  TimeUse last_awake_ = TimeUse::polling;
  std::array<Picoseconds, 6> totals_{};
};

struct Vitals {
  Vitals() { time_use = TimeUse::computing; }

  /// Says what the calling thread does from now on, such as `posting` at the start of a post and
  /// `waiting` before a sleep in `wait_event`. A hang is noticed only in passes and in `waiting`.
  static void note(TimeUse use) {
#if defined(__x86_64__)
    // A message passes several of these, and after any atomic store GCC reloads all that it knew.
    // Only a rank that waits is read by its monitor, and so has anything to release.
    if (use != TimeUse::waiting) {
      asm volatile("movb %1, %0" : "=m"(*reinterpret_cast<TimeUse*>(own_use)) : "iq"(use));
      return;
    }
#endif
    own_use->store(use, std::memory_order_release);
  }
  /// From now on, nobody looks at what the calling thread notes.
  static void become_progress_thread() {
    static std::atomic<TimeUse> unread;
    own_use = &unread;
  }
  [[nodiscard]] static bool on_progress_thread() {
    return own_use != &time_use;
  }

  /// The application's. A process is one rank, and a fixed address spares each note a branch.
  static inline std::atomic<TimeUse> time_use = TimeUse::computing;
  // The default model would make each access a function call in the MPI library.
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local std::atomic<TimeUse>* own_use =
      &time_use;

  /// Set by each of the application's empty passes, and cleared by the monitor.
  std::atomic<bool> found_nothing = false;
  /// Set when either thread finds something, and cleared by the monitor.
  std::atomic<bool> found_something = false;
  /// The job hangs: the next empty pass should call `Bootstrap::describe_wait`.
  std::atomic<bool> description_wanted = false;
  TimeSplit time_split;
};

}  // namespace pollab::launch
