// Runs a user's MPI program on the simulated cluster.
#pragma once

#include "pollab/backends/entry/entry.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab::mpi {

/// Throws the InputError that `run_simulated` would, short of loading the program's libraries.
void check_simulated(const Executable& executable);

/// With `shared_globals`, all ranks run one copy of the program.
[[nodiscard]] ProgramResult run_simulated(const JobSetup& setup, const Program& program,
                                          bool shared_globals);

}  // namespace pollab::mpi
