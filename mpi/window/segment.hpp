// The memory of a shared window. It has no name in any file system, so nothing is left behind.
#pragma once

#include <memory>

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// Zeroed pages, which take memory only once they are touched.
using Segment = std::shared_ptr<std::byte>;

/// For ranks that share a process.
[[nodiscard]] Segment map_within_process(std::size_t bytes);
/// Collective. If it fails on one member, it throws on all.
[[nodiscard]] Segment map_between_processes(Process& process, Communicator& comm,
                                            std::size_t bytes);

}  // namespace pollab::mpi
