// Calls in which the kernel would wait for another thread of the job, which cannot run meanwhile.
// They are made in steps that never block.
#pragma once

#include <optional>

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

// System calls.

/// Any write or send, which may be more than the pipe or the socket holds.
long write_all(const SystemCall& call, int flags = 0);
/// A recvfrom, which may have MSG_WAITALL.
long receive_all(const SystemCall& call);
/// An flock or an fcntl. Nothing, if it is not one that waits for a lock.
std::optional<long> lock_file(const SystemCall& call);

}  // namespace pollab::device::rank
