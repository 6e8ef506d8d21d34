#include "pollab/backends/sim/fabric.hpp"
#include "pollab/engine/make_endpoint.hpp"

namespace pollab::sim {

Endpoint& SimFabric::open_endpoint() {
  endpoint_ = make_endpoint(*this, cluster_.spec.engine);
  return *endpoint_;
}

}  // namespace pollab::sim
