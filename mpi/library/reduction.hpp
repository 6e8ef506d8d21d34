// MPI's reductions, as functions of packed buffers.
#pragma once

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// It stays valid if the program frees the operation or the datatype.
[[nodiscard]] collectives::Reduction make_reduction(Process& process, MPI_Op op, MPI_Datatype type);

[[nodiscard]] bool is_commutative(const Process& process, MPI_Op op);

}  // namespace pollab::mpi
