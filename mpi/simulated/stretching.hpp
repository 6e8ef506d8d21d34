// Stretching a simulated program's loops of tests: test_loop.hpp says how.
#pragma once

#include <cstdint>
#include <memory>

#include "pollab/engine/types.hpp"

namespace pollab::mpi {

class TestLoops;

/// The ways in which a program can notice that time passes.
struct ProgramClock {
  std::uint64_t readings = 0;
  Picoseconds alarm_due = never;
};

/// Lets a call in the running rank's long loops of tests stand for many. The caller keeps `clock`
/// up to date. All ranks share `loops`, which the first one makes.
void allow_stretched_tests(const ProgramClock& clock, std::shared_ptr<TestLoops>& loops);

}  // namespace pollab::mpi
