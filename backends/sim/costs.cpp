#include "pollab/backends/sim/costs.hpp"

#include <cmath>

namespace pollab::sim {
namespace {

Picoseconds completion_poll_cost(const Hardware& hardware, Rank ranks, Rank ranks_per_node) {
  if (ranks <= ranks_per_node) return hardware.shm_poll_cost;
  if (ranks_per_node == 1) return hardware.completion_poll_cost;
  return hardware.completion_poll_cost + hardware.shm_poll_cost;
}

}  // namespace

Costs::Costs(const Hardware& profile, RingLayout layout, Rank ranks, Rank ranks_per_node)
    : hardware(profile),
      completion_poll(completion_poll_cost(profile, ranks, ranks_per_node)),
      copying(Rate::gigabytes_per_second(profile.copy_bandwidth)),
      reducing(Rate::gigabytes_per_second(profile.reduce_bandwidth)),
      registering(Rate::gigabytes_per_second(profile.registration_bandwidth)),
      copying_between_ranks(Rate::gigabytes_per_second(profile.shm_bandwidth)),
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
