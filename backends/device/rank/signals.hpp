// A rank's signals. Those that it sends itself wait for their thread's turn, and its alarm goes by
// simulated time. The runtime keeps three signals for itself, and hides that.
#pragma once

#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// Installs the handler, and remembers what the program had asked for.
void reserve_signal(int signal_number, SignalAction::Handler handler);
/// For one of those that was not meant for the runtime.
void pass_to_program(int signal_number, siginfo_t* cause, void* context);

/// `never` if the thread has none.
[[nodiscard]] Picoseconds next_alarm(const Thread& thread);
[[nodiscard]] inline bool has_signal(const Thread& thread) {
  return thread.pending_signals != 0 || next_alarm(thread) <= thread.clock;
}
/// Outside the runtime, since the program's handlers run.
void raise_signals(Thread& self);
/// For a thread that was started with them blocked.
void unblock_reserved_signals();

// System calls.
long set_signal_action(const SystemCall& call);
long set_signal_mask(const SystemCall& call, ucontext_t& context);
long set_signal_stack(const SystemCall& call, ucontext_t& context);
long signal_thread(Thread& thread, int signal_number);
long set_alarm(const SystemCall& call);
long set_interval_timer(const SystemCall& call);

}  // namespace pollab::device::rank
