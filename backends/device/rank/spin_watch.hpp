// Notices a thread that spins on plain memory, and so would never enter the runtime again.
//
// A timer samples the thread. If it uses the CPU and its registers and local variables stay the
// same, it can only be waiting. The spin itself is not charged, so the host's timing does not show.
#pragma once

#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// A real-time signal that programs are unlikely to want.
inline constexpr int sampling_signal = 63;

void handle_samples();
/// Both for the calling thread.
void start_spin_watch();
void stop_spin_watch();
/// How many samples the calling thread has had. One may interrupt a system call.
[[nodiscard]] std::uint64_t sample_count();

}  // namespace pollab::device::rank
