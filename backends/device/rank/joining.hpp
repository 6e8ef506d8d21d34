// Which process is the rank. Scripts and debuggers that stand before the program load this library
// too, and must run as they always do. So the rank is the first process that can use the device.
#pragma once

namespace pollab::device::rank {

/// Whether a job started this process, or one of its ancestors. Only then is there a `channel`.
[[nodiscard]] bool is_in_job();

/// As `join`, for a thread in an application that is about to call MPI.
bool join_as_application();

}  // namespace pollab::device::rank
