// Makes `rdtsc` and `rdtscp` read simulated time, on the threads where they are trapped.
#pragma once

namespace pollab::device::rank {

void emulate_cycle_counter();

}  // namespace pollab::device::rank
