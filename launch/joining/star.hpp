// The TCP connections between the lead and every other launched process. A launcher is needed only
// to pass on the lead's address, and all later control traffic runs here.
#pragma once

#include <cstdint>
#include <vector>

#include "pollab/launch/coordinating/control_line.hpp"
#include "pollab/launch/launcher.hpp"
#include "pollab/launch/topology.hpp"

namespace pollab::launch {

struct Star {
  Allocation allocation;
  /// For each process. Machines are numbered in the order of their first processes.
  std::vector<std::int32_t> machine_of{0};
  /// By process. Only the lead has more than the first.
  std::vector<Remote> remotes;
  /// Only the lead has them.
  Topologies topologies;
  bool broken = false;

  /// The lead's message, in every process. If the lead has gone, its kind is `lost`.
  ControlMessage broadcast(const ControlMessage& message);
};

/// Joins on the first call.
Star& star();

}  // namespace pollab::launch
