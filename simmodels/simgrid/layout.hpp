// Puts a job's nodes and links into SimGrid, from a built-in topology or from a platform file.
#pragma once

#include <memory>
#include <vector>

#include "pollab/simmodels/cluster/topology.hpp"
#include "pollab/simmodels/simgrid/file/platform_file.hpp"
#include "pollab/simmodels/simgrid/versions.hpp"

namespace pollab::sim {

struct Layout {
  std::unique_ptr<Topology> topology;
  /// One for each node if there are flows, and at least one.
  std::vector<s4u::Host*> hosts;
};

/// Both throw InputError.
[[nodiscard]] Layout lay_out_builtin(s4u::Engine& engine, const PlatformConfig& config, Node nodes);
[[nodiscard]] Layout lay_out_file(s4u::Engine& engine, const PlatformConfig& config, Node nodes);

/// The first step of `lay_out_file`, which needs no engine.
[[nodiscard]] PlatformFile read_platform_for(const std::string& path, Node nodes);
/// Words an InputError from the start of what SimGrid said, which may run to pages.
[[nodiscard]] std::string describe_rejection(const std::string& path, const std::string& said);

}  // namespace pollab::sim
