// One of a rank's real threads, with a simulated clock and a core of its own.
#pragma once

#include <poll.h>

#include <cstdint>
#include <span>

#include "pollab/backends/device/rank/idle_loop.hpp"
#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

/// What ends a wait before its deadline.
struct Wait {
  const std::uint32_t* futex = nullptr;
  std::uint32_t futex_value = 0;
  std::uint32_t futex_bits = 0;
  std::span<pollfd> descriptors;
  /// It spins on memory, which any landing or any other thread may change.
  bool spins = false;
  /// If not zero, it skips a loop, and stops at the last whole round before anything else happens.
  Picoseconds round{0};
};

/// Measures the application's computation.
struct Stopwatch {
  /// The host's clocks, when the thread last returned to the application.
  std::chrono::nanoseconds wall_time{0};
  std::chrono::nanoseconds cpu_time{0};
  Picoseconds debt{0};
  Picoseconds turn{0};
  int cold_readings = 0;
  /// The computation of late, beyond what a loop that only waits does between its polls.
  Picoseconds work{0};
  std::uint64_t polls_seen = 0;
};

struct Thread {
  std::uint32_t index = 0;
  int kernel_id = 0;
  Picoseconds clock{0};
  Picoseconds cpu_time{0};

  /// When it goes on, while another thread or process runs.
  Picoseconds due{0};
  Wait wait;
  bool waits_for_job = false;
  /// Sent by other threads of the rank, and raised when it next returns to the program.
  std::uint64_t pending_signals = 0;

  volatile Gate gate = Gate::open;
  std::uint64_t entries = 0;
  /// Zero in the application's own code.
  int library_depth = 0;
  /// The MPI library started it.
  bool is_helper = false;
  std::int64_t granted_blocks = 0;
  Stopwatch stopwatch;

  IdleLoop idle_loop;
  std::uint64_t changes_seen = 0;
  std::uint64_t switches_seen = 0;
  /// Skipped in a loop that reads no clock, and nothing has happened since.
  Picoseconds unexplained_skip{0};
  bool has_polled_in_vain = false;

  [[nodiscard]] bool is_in_runtime() const { return gate == Gate::open; }
};

/// Null on a thread that is outside the simulation.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Thread* this_thread = nullptr;

/// Whether a stand-in has been called by the program, in simulated time.
[[nodiscard]] inline bool is_simulated() {
  return this_thread != nullptr && !this_thread->is_in_runtime();
}

}  // namespace pollab::device::rank
