// Reads, writes and waits on descriptors. The kernel moves the bytes, but never blocks a thread
// that waits for something inside the job: a socket, an event, or a pipe within the rank.
#pragma once

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

/// Makes the call for real, and again if only the runtime's own signal interrupted it.
long pass_on(const SystemCall& call);

// System calls. `events` is POLLIN or POLLOUT, and `flags` are those of a send or a receive.
long transfer(const SystemCall& call, short events, int flags = 0);
long make_pipe(const SystemCall& call);
long make_socket(const SystemCall& call);
long accept_connection(const SystemCall& call);
long connect_socket(const SystemCall& call);
/// For any other call that may make a descriptor ready.
long change_descriptor(const SystemCall& call);
long poll_descriptors(const SystemCall& call);
long select_descriptors(const SystemCall& call);
long wait_in_epoll(const SystemCall& call);

}  // namespace pollab::device::rank
