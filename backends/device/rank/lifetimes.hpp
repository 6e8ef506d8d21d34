// How a rank's threads and processes begin and end. Its threads are simulated, and its children are
// not.
#pragma once

#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// From here on the calling thread runs in simulated time. It has the turn.
void begin_simulating(Thread& self);

/// Whether it starts a thread, or a process that borrows this one's memory.
[[nodiscard]] bool shares_memory(const SystemCall& clone);

// System calls.
long fork_process(const SystemCall& call);
long replace_program(const SystemCall& call);
long end_thread(const SystemCall& call);
long end_process(const SystemCall& call);

}  // namespace pollab::device::rank
