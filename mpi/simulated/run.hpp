// Runs a user's MPI program on the simulated cluster.
#pragma once

#include "pollab/mpi/run/program.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::mpi {

/// Throws the InputError that `run_simulated` would, short of loading the program's libraries.
void check_simulated(const Executable& executable);

/// With `shared_globals`, all ranks run one copy of the program.
[[nodiscard]] ProgramResult run_simulated(const JobSpec& spec, const PlatformConfig& platform,
                                          const Program& program, bool shared_globals);

}  // namespace pollab::mpi
