// How the right to run passes between the real threads of a job.
#pragma once

#include "pollab/backends/device/rank/runtime.hpp"
#include "pollab/backends/device/rank/thread.hpp"

namespace pollab::device::rank {

/// Returns when the rank has its next turn.
void hand_to_simulator(Thread& self, Picoseconds due, Request request);
void hand_to_thread(const Thread& next);
void await_turn(Thread& self);
/// The next thread to run first waits until this one has ended, and then deletes it.
void note_departure(Thread& self);

}  // namespace pollab::device::rank
