// The files of the simulated node. They lie in the job's overlay folder, and hide this machine's.
#pragma once

#include <cstddef>

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

/// Makes a system call that has a path as the given argument.
long use_path(const SystemCall& call, std::size_t argument);

}  // namespace pollab::device::rank
