// The fabric of a cluster: shared memory within a node, and the RDMA device between nodes.
#pragma once

#include "pollab/backends/composed_fabric.hpp"
#include "pollab/backends/verbs/poller.hpp"

namespace pollab::verbs {

class NodeTransport : public shm::Transport {
 public:
  using Transport::Transport;

  /// A rank that is alone on its node uses only the idle rings there.
  Footprint footprint() { return memory_held(has_neighbours()); }
};

using VerbsFabric = ComposedFabric<launch::Host, Poller, NodeTransport, Adapter>;
static_assert(Fabric<VerbsFabric> && FabricWithNodes<VerbsFabric> &&
              FabricWithWindows<VerbsFabric> && FabricWithAtomics<VerbsFabric>);

}  // namespace pollab::verbs
