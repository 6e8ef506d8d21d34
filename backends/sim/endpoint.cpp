#include "pollab/backends/sim/fabric.hpp"
#include "pollab/engine/make_endpoint.hpp"

namespace pollab::sim {

std::unique_ptr<Endpoint> make_sim_endpoint(SimFabric& fabric, const EngineConfig& config) {
  return make_endpoint(fabric, config);
}

}  // namespace pollab::sim
