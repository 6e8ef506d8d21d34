// Which CPUs each rank gets, out of those that its launcher left it.
#pragma once

#include <vector>

#include "pollab/launch/topology.hpp"
#include "pollab/launch/welcome.hpp"

namespace pollab::launch {

/// Gives every thread a core to itself, or else a hardware thread. On a machine where even that
/// cannot be done, none is pinned. A CPU that `topologies` lacks counts as a core.
[[nodiscard]] std::vector<Seat> assign_seats(const std::vector<Hello>& ranks, bool progress_threads,
                                             const Topologies& topologies = {});

/// Divides each node whose ranks cannot all share memory, and says whether there was one.
bool separate_unreachable(Placement& placement, const std::vector<Hello>& ranks);

}  // namespace pollab::launch
