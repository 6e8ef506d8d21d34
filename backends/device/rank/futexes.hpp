// Futexes, on which all mutexes, conditions, semaphores, barriers and joins rest.
#pragma once

#include <optional>

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {

/// Nothing for an operation that is not simulated.
[[nodiscard]] std::optional<long> use_futex(const SystemCall& call);

}  // namespace pollab::device::rank
