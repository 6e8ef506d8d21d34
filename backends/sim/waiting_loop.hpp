// Proves a hang in a program whose loops of tests or probes never count their calls.
#pragma once

namespace pollab::sim {

/// For the running rank. It promises that such a loop goes on until it finds something. Every call
/// is still made, so no result changes, but a hang need not wait for engine.stall_timeout.
void trust_loops_to_wait();

}  // namespace pollab::sim
