#include "pollab/backends/sim/rank.hpp"
#include "pollab/engine/make_endpoint.hpp"

namespace pollab::sim {

Endpoint& SimRank::open_endpoint() {
  endpoint_ = make_endpoint(fabric, fabric.host().cluster.spec.engine);
  return *endpoint_;
}

// Two threads take turns with a locked engine, so neither's wake-up says when it is needed.
void SimRank::list_engine(LineList& lines, WorkingSet set) const {
  const auto* engine = dynamic_cast<const Engine<SimFabric>*>(endpoint_.get());
  if (engine == nullptr) return;
  const auto add = [&lines](const void* address, std::size_t bytes) { lines.add(address, bytes); };
  set == WorkingSet::tests ? engine->visit_testing_set(add) : engine->visit_working_set(add);
}

}  // namespace pollab::sim
