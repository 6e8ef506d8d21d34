// What a rank learns of itself and its machine. It is the same in every run.
#pragma once

#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// Higher than any that the kernel gives, so it never names a real process.
[[nodiscard]] int simulated_process_id();
[[nodiscard]] int simulated_thread_id(const Thread& thread);
/// By its real or its simulated id. Null if the rank has no such thread.
[[nodiscard]] Thread* find_thread(long id);

// System calls.
long name_machine(const SystemCall& call);
long read_affinity(const SystemCall& call);
long read_limit(const SystemCall& call);
long read_usage(const SystemCall& call);
long read_random_bytes(const SystemCall& call);

}  // namespace pollab::device::rank
