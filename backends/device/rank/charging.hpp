// What a thread's own code costs, between two entries into the runtime. The application's is
// measured, and a rebuilt library's is counted.
#pragma once

#include "pollab/backends/device/rank/runtime.hpp"
#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// Counts down as a rebuilt library runs, and ends in an entry when the thread has to pause.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::int64_t blocks_left =
    INT64_MAX;

void calibrate_stopwatch();
void start_charging(Thread& self);
void finish_charging(Thread& self);
/// What the application has done before is not charged.
void start_stopwatch(Thread& self);
/// Nor is what it has done since the host's clock of the thread's CPU time showed this.
void rewind_stopwatch(Thread& self, std::chrono::nanoseconds cpu_time);

/// Whether the library was built with `pollab device-flags`, as far as has shown.
[[nodiscard]] bool code_is_counted();
/// Puts down the time from `begin` to the thread's clock, which has already moved.
void account(Thread& self, sim::Activity activity, Picoseconds begin);
/// The thread is asleep from its clock on, so the job has not hung.
void note_busy(Thread& self, Picoseconds duration);
/// What the thread's system calls count as.
[[nodiscard]] sim::Activity present_activity(const Thread& self);

}  // namespace pollab::device::rank
