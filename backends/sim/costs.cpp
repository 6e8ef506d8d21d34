#include "pollab/backends/sim/costs.hpp"

#include <cmath>

namespace pollab::sim {
namespace {

Picoseconds completion_poll_cost(const Hardware& hardware, const NodeLayout& nodes) {
  if (nodes.nodes() == 1) return hardware.shm_poll_cost;
  if (!nodes.has_shared_nodes()) return hardware.completion_poll_cost;
  return hardware.completion_poll_cost + hardware.shm_poll_cost;
}

// A fetch and a doorbell each wait for one more line, so they grow as the latency does.
Costs::NodePath node_path_at(Distance distance, double slowdown, const Hardware& hardware) {
  const double farther = static_cast<double>(hardware.shm_latency_at(distance).count()) /
                         static_cast<double>(hardware.shm_latency.count());
  const auto stretched = [farther](Picoseconds cost) {
    return std::chrono::round<Picoseconds>(cost * farther);
  };
  return {.copying = Rate::gigabytes_per_second(hardware.shm_bandwidth / slowdown),
          .line_latency = hardware.shm_latency_at(distance),
          .fetch_cost = stretched(hardware.shm_fetch_cost),
          .doorbell_cost = stretched(hardware.shm_doorbell_cost)};
}

}  // namespace

Costs::Costs(const Hardware& profile, RingLayout layout, const NodeLayout& nodes)
    : hardware(profile),
      completion_poll(completion_poll_cost(profile, nodes)),
      copying(Rate::gigabytes_per_second(profile.copy_bandwidth)),
      reducing(Rate::gigabytes_per_second(profile.reduce_bandwidth)),
      registering(Rate::gigabytes_per_second(profile.registration_bandwidth)),
      checksumming(Rate::gigabytes_per_second(profile.checksum_bandwidth)),
      transferring(
          Rate::gigabytes_per_second(profile.shm_bandwidth / profile.shm_transfer_slowdown)),
      node_paths_{node_path_at(Distance::same_cache, 1, profile),
                  node_path_at(Distance::other_cache, profile.cross_cache_slowdown, profile),
                  node_path_at(Distance::other_socket, profile.cross_socket_slowdown, profile)},
      ring_probes_{layout == RingLayout::aligned ? profile.aligned_probe_curve
                                                 : profile.staggered_probe_curve},
      doorbell_probes_{profile.doorbell_probe_curve} {}

void Costs::extend(Table& table, std::size_t members) const {
  while (table.costs.size() <= members) {
    const double probe_ns = table.curve.probe_ns(static_cast<double>(table.costs.size()));
    // A free probe would have no place in the order of a pass.
    table.costs.emplace_back(std::max(1LL, std::llround(probe_ns * hardware.probe_scale * 1000)));
  }
}

}  // namespace pollab::sim
