// Watches, in host time, a rank that stays in its own code.
//
// No other rank runs meanwhile, and simulated time stands still. So a rank that waits there for
// another, on a lock or a pipe, would hang the simulation in silence, and its alarm would never
// ring.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::mpi {

class RankHost;

class Watchdog {
 public:
  /// Starts a thread that watches the calling one, and lasts as long as the process.
  explicit Watchdog(Picoseconds stall_timeout);

  void note_leaving_library(RankHost& rank) {
    stays_.store(stays_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    rank_.store(&rank, std::memory_order_release);
  }
  void note_entering_library() { rank_.store(nullptr, std::memory_order_relaxed); }

  /// Sends SIGALRM if the rank that is about to leave the library stays out for this long.
  void set_alarm(Picoseconds delay, Picoseconds interval);
  /// Says whether it has rung.
  [[nodiscard]] bool cancel_alarm();

 private:
  [[noreturn]] void watch();
  void ring_if_due(Picoseconds stayed);
  [[nodiscard]] bool all_threads_wait_for_locks() const;

  Picoseconds patience_;
  pthread_t thread_ = pthread_self();
  pid_t thread_id_ = gettid();
  std::atomic<RankHost*> rank_ = nullptr;
  std::atomic<std::uint64_t> stays_ = 0;
  std::atomic<Picoseconds> alarm_delay_ = never;
  std::atomic<Picoseconds> alarm_interval_ = Picoseconds{0};
  std::atomic<bool> has_rung_ = false;
};

}  // namespace pollab::mpi
