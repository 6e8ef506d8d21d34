// What can be said of `platform.topology`'s file before a job runs on it.
#pragma once

#include <string>
#include <vector>

#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {

/// Throws the InputError that a job of so many nodes would. SimGrid aborts on many faults, so it
/// loads the file in a child process.
void check_platform_file(const PlatformConfig& config, Node nodes);

/// What the file sets, or the settings beside it, to no effect.
[[nodiscard]] std::vector<std::string> notes_on_platform_file(const PlatformConfig& config);

}  // namespace pollab::sim
