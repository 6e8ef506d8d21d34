// The clocks that a rank reads, and its sleeps.
#pragma once

#include <sys/time.h>

#include <ctime>

#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// `never` for a time beyond the simulation's reach.
[[nodiscard]] Picoseconds duration_of(const timespec& time);
[[nodiscard]] Picoseconds duration_of(const timeval& time);
[[nodiscard]] timeval timeval_of(Picoseconds duration);
[[nodiscard]] Picoseconds deadline_after(Picoseconds duration);
/// When the clock will show that time.
[[nodiscard]] Picoseconds deadline_at(clockid_t clock, const timespec& time);

/// As `block`, for a thread that leaves its core, and pays for coming back.
void sleep_in(const Wait& wait, Picoseconds deadline);

// System calls.
long read_clock(clockid_t clock, timespec& time, const void* place = nullptr);
long sleep_until(Picoseconds deadline, timespec* left);

}  // namespace pollab::device::rank
