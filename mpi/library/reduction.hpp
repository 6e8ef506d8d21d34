// MPI's reductions, as functions of packed buffers.
#pragma once

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// It stays valid if the program frees the operation or the datatype.
[[nodiscard]] collectives::Reduction make_reduction(Process& process, MPI_Op op, MPI_Datatype type);

/// Sets `right` to `left` combined with `right`.
using Kernel = void (*)(ConstBytes left, Bytes right);
/// That of a predefined operation on a predefined type. Throws if MPI defines none.
[[nodiscard]] Kernel predefined_kernel(MPI_Op op, MPI_Datatype element);

[[nodiscard]] bool is_commutative(const Process& process, MPI_Op op);

}  // namespace pollab::mpi
