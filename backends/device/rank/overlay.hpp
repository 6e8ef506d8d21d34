// The files of the simulated node. They lie in the job's overlay folder, and hide this machine's.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

/// Makes a system call that has paths as the given arguments.
long use_paths(const SystemCall& call, std::initializer_list<std::size_t> arguments);

}  // namespace pollab::device::rank
