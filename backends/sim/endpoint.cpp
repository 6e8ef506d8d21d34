#include "pollab/backends/sim/rank.hpp"
#include "pollab/engine/make_endpoint.hpp"

namespace pollab::sim {

Endpoint& SimRank::open_endpoint() {
  endpoint_ = make_endpoint(fabric, fabric.host().cluster.spec.engine);
  return *endpoint_;
}

}  // namespace pollab::sim
