#include "pollab/simmodels/cluster/node_layout.hpp"

#include <algorithm>

namespace pollab::sim {
namespace {

Rank shares_of(Rank count, Rank size) {
  return (count + size - 1) / size;
}

}  // namespace

NodeLayout::NodeLayout(const PlatformConfig& config, Rank ranks, Rank ranks_per_node)
    : ranks_(ranks),
      ranks_per_node_(std::max(ranks_per_node, 1)),
      nodes_(shares_of(ranks, ranks_per_node_)),
      adapters_per_node_(config.hardware.adapters_per_node),
      deals_nodes_(config.placement == RankPlacement::cyclic ||
                   config.placement == RankPlacement::cyclic_block),
      deals_sockets_(config.placement == RankPlacement::cyclic ||
                     config.placement == RankPlacement::block_cyclic),
      sockets_per_node_(config.hardware.sockets_per_node),
      cores_per_node_(config.cores_per_node > 0 ? static_cast<Rank>(config.cores_per_node)
                                                : ranks_per_node_),
      // Launchers put a lone pair side by side, and no socket has one core.
      cores_per_socket_(std::max(2, shares_of(cores_per_node_, sockets_per_node_))),
      cores_per_cache_(config.hardware.cores_per_cache > 0 ? config.hardware.cores_per_cache
                                                           : cores_per_socket_) {}

Rank NodeLayout::ranks_on(Rank node) const {
  return deals_nodes_ ? shares_of(ranks_ - node, nodes_)
                      : std::min(ranks_per_node_, ranks_ - node * ranks_per_node_);
}

NodeLayout::Seat NodeLayout::seat_of(Rank rank) const {
  const Rank core = slot_of(rank) % cores_per_node_;
  return deals_sockets_ ? Seat{core % sockets_per_node_, core / sockets_per_node_}
                        : Seat{core / cores_per_socket_, core % cores_per_socket_};
}

Distance NodeLayout::distance(Rank one, Rank other) const {
  const Seat here = seat_of(one);
  const Seat there = seat_of(other);
  if (here.socket != there.socket) return Distance::other_socket;
  return here.core / cores_per_cache_ == there.core / cores_per_cache_ ? Distance::same_cache
                                                                       : Distance::other_cache;
}

// Adapter a of A is attached to socket a * S / A of S.
Rank NodeLayout::first_adapter_from(Rank socket) const {
  return shares_of(socket * adapters_per_node_, sockets_per_node_);
}

// A socket's cores take its adapters in turn. Without any, they use the one before it.
Rank NodeLayout::own_adapter(Rank rank) const {
  const Seat seat = seat_of(rank);
  const Rank first = first_adapter_from(seat.socket);
  const Rank count = first_adapter_from(seat.socket + 1) - first;
  return count > 0 ? first + seat.core % count : first - 1;
}

bool NodeLayout::is_far_from_adapter(Rank rank) const {
  const Rank socket = seat_of(rank).socket;
  return first_adapter_from(socket) == first_adapter_from(socket + 1);
}

}  // namespace pollab::sim
