// The cluster as SimGrid sees it: hosts, a user's platform file, and the flow model.
#pragma once

#include <functional>
#include <memory>

#include "pollab/simmodels/cluster/topology.hpp"

namespace simgrid::s4u {
class Host;
}

namespace pollab::sim {

/// SimGrid is a singleton, so a process can make only one of these.
class SimgridPlatform {
 public:
  /// Throws InputError. SimGrid aborts on some faults in a platform file.
  SimgridPlatform(const PlatformConfig& config, Node nodes);
  ~SimgridPlatform();

  [[nodiscard]] Topology& topology() const;
  /// Where actors live. Their CPU time is modelled by Thread, so which host it is has no effect.
  [[nodiscard]] simgrid::s4u::Host* actor_host() const;
  /// Shares bandwidth with other flows from SimGrid's present date. The flow has no latency.
  void start_flow(Node from, Node to, std::uint64_t bytes, std::function<void()> on_end);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pollab::sim
