// What to bring into the host's caches before a rank's event. None of it changes a result.
#include "pollab/backends/sim/fabric.hpp"

namespace pollab::sim {

void SimFabric::prefetch_own() const {
  prefetch_bytes(this, sizeof *this);
}

void SimFabric::prefetch_linked() const {
  // A rank allocates its engine and then its first requests, so they mostly lie together.
  constexpr std::size_t engine_bytes = 4608;
  prefetch_bytes(endpoint_.get(), engine_bytes);
  prefetch_bytes(latest_arrival_, sizeof(WorkRequest));
}

void SimFabric::prefetch_for_arrival() const {
  const auto* end = reinterpret_cast<const char*>(&application_.placement());
  prefetch_bytes(this, static_cast<std::size_t>(end - reinterpret_cast<const char*>(this)));
}

void SimFabric::prefetch_for_acknowledgement() const {
  prefetch_line(this);  // For `cluster_`.
  prefetch_bytes(&send_buffers_, sizeof send_buffers_);
  prefetch_bytes(&owes_room_, sizeof owes_room_);
}

}  // namespace pollab::sim
