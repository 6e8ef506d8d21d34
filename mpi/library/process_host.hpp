// The host of a rank that is a process of its own, on a real backend.
#pragma once

#include "pollab/mpi/host/host.hpp"

namespace pollab::mpi {

/// It is never destroyed: a program may call MPI from its last destructor.
[[nodiscard]] Host* make_process_host();

}  // namespace pollab::mpi
