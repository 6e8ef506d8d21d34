// A thread that waits by looking again and again.
#pragma once

#include "pollab/backends/device/rank/runtime.hpp"

namespace pollab::device::rank {

/// As `note_empty_poll`. The place in the program tells one loop's readings from the next's.
void note_clock_read(const void* place = nullptr);
/// The thread's wait is over, or the application has a say in it, so nothing before is skipped
/// again.
void end_idle_loop();
/// The thread spins on memory, until a landing or another thread may have changed it. Switches.
void spin();

}  // namespace pollab::device::rank
