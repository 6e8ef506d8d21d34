// Which of a rank's threads runs, and when the rank's turn ends. Always the one that is earliest in
// simulated time does, give or take the lookahead.
#pragma once

#include <span>

#include "pollab/backends/device/rank/runtime.hpp"
#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

[[nodiscard]] std::span<Thread* const> threads();
/// A new thread, which first runs at the given time.
Thread& add_thread(Picoseconds start);
void remove_thread(Thread& thread);
/// Called by the new thread, and returns when it runs.
void await_first_turn(Thread& self);
/// Hands over for the last time. The thread must then end at once.
void leave_for_good(Thread& self);

/// The running thread need not catch up before its clock has passed this.
[[nodiscard]] Picoseconds next_pause();
/// After a verb, which may have raised an interrupt for the rank itself.
void heed_new_landings();
/// The running thread stops until the deadline, a signal, or what the wait names. It costs nothing.
void block(const Wait& wait, Picoseconds deadline);
/// It has no effect on a thread that is due by then.
void wake(Thread& thread);

/// Waits until the whole job has reached the running thread's time. May switch.
void wait_for_job();
/// After that. No time passes, and no other thread of the rank runs.
void tell_simulator(Request request);
/// At the start of a turn. That of the only rank awake would never end, nor be seen to hang.
void limit_turn();
/// For a log that is nearly full.
void end_turn_soon();

/// Counts the landings, and all else that may end a wait.
[[nodiscard]] std::uint64_t change_count();
void note_change();
[[nodiscard]] std::uint64_t switch_count();

}  // namespace pollab::device::rank
