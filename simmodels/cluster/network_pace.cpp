// How long a parcel would wait for its own bytes on an idle network. No simulated time comes of it.
#include <algorithm>

#include "pollab/simmodels/cluster/network.hpp"

namespace pollab::sim {

Network::Pace Network::pace_of(const Parcel& parcel, std::uint64_t bytes) {
  const Node from = adapter_of(parcel.from);
  const Node to = adapter_of(parcel.to);
  if (from == to) return {};
  const auto on_slowest_link = [&](std::uint64_t amount) {
    const std::uint32_t hops = topology_.route_length(from, to);
    Picoseconds most{0};
    for (std::uint32_t hop = 0; hop < hops; ++hop) {
      const Link& link = topology_.link(topology_.link_at(from, to, hop, hops));
      most = std::max(most, link.time_for(amount, parcel.tail));
    }
    return most;
  };
  if (uses_flows_) return {.on_route = on_slowest_link(bytes), .link_limits_source = true};

  const std::uint64_t chunk = hardware_.chunk_bytes;
  const Picoseconds in_adapter = pcie_rate_.time_for(chunk);
  const Picoseconds on_first_link =
      topology_.link(Topology::egress_link(from)).time_for(chunk, parcel.tail);
  const auto earlier_chunks = static_cast<std::int64_t>((bytes - parcel.bytes) / chunk);
  Pace pace{.link_limits_source = on_first_link > in_adapter};
  if (earlier_chunks == 0) return pace;

  const Picoseconds in_turn = std::max(in_adapter, hardware_.message_gap);
  const Picoseconds on_link = on_slowest_link(chunk);
  const Picoseconds period = std::max(in_turn, on_link);
  // A short last chunk catches up with the one before it, which is stored at each end.
  const Picoseconds catching_up = in_adapter + in_turn + on_link - period -
                                  pcie_rate_.time_for(parcel.bytes) - on_slowest_link(parcel.bytes);
  pace.at_source = earlier_chunks * std::max(in_turn, on_first_link);
  pace.on_route = earlier_chunks * period + std::max(catching_up, Picoseconds{0});
  return pace;
}

}  // namespace pollab::sim
