// MPI's portable form of data: packed, big-endian, and with sizes that the standard fixes.
#pragma once

#include "pollab/mpi/library/datatype.hpp"

namespace pollab::mpi::external32 {

/// Of one item.
[[nodiscard]] std::size_t size_of(const Datatype& type);

// Both convert between packed items and their portable form, as far as `from` has whole elements.
void encode(const Datatype& type, ConstBytes from, Bytes to);
void decode(const Datatype& type, ConstBytes from, Bytes to);

}  // namespace pollab::mpi::external32
