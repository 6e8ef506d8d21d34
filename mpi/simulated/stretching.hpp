// Stretching a simulated program's loops of tests: test_loop.hpp says how.
#pragma once

#include <cstdint>

namespace pollab::mpi {

/// Lets a call in the running rank's long loops of tests stand for many. The caller counts the
/// program's looks at the time in `clock_readings`. All ranks share `looping_ranks`.
void allow_stretched_tests(const std::uint64_t& clock_readings, std::uint64_t& looping_ranks);

}  // namespace pollab::mpi
