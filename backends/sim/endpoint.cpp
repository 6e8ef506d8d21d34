#include "pollab/backends/sim/rank.hpp"
#include "pollab/engine/make_endpoint.hpp"

namespace pollab::sim {

Endpoint& SimRank::open_endpoint() {
  endpoint_ = make_endpoint(fabric, fabric.host().cluster.spec.engine);
  return *endpoint_;
}

// Two threads take turns with a locked engine, so neither's wake-up says when it is needed.
void SimRank::list_engine(LineList& lines) const {
  if (const auto* engine = dynamic_cast<const Engine<SimFabric>*>(endpoint_.get())) {
    engine->visit_working_set(
        [&lines](const void* address, std::size_t bytes) { lines.add(address, bytes); });
  }
}

}  // namespace pollab::sim
