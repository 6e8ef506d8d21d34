// Where each rank sits: its node, its core, its socket and its adapter. All of it is arithmetic.
#pragma once

#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {

class NodeLayout {
 public:
  /// A job that fills less than a node still has the cores of `ranks_per_node` ranks to sit on.
  NodeLayout(const PlatformConfig& config, Rank ranks, Rank ranks_per_node);

  [[nodiscard]] Rank nodes() const { return nodes_; }
  [[nodiscard]] Rank node_of(Rank rank) const {
    if (!has_shared_nodes()) return rank;
    return deals_nodes_ ? rank % nodes_ : rank / ranks_per_node_;
  }
  /// Its number among its node's ranks.
  [[nodiscard]] Rank slot_of(Rank rank) const {
    return deals_nodes_ ? rank / nodes_ : rank % ranks_per_node_;
  }
  [[nodiscard]] Rank ranks_on(Rank node) const;
  [[nodiscard]] bool has_shared_nodes() const { return nodes_ < ranks_; }
  [[nodiscard]] bool share_node(Rank one, Rank other) const {
    return has_shared_nodes() && node_of(one) == node_of(other);
  }

  /// Sockets are numbered through the whole job.
  [[nodiscard]] Rank sockets() const { return nodes_ * sockets_per_node_; }
  [[nodiscard]] Rank socket_of(Rank rank) const {
    return node_of(rank) * sockets_per_node_ + seat_of(rank).socket;
  }
  /// Between two ranks of one node.
  [[nodiscard]] Distance distance(Rank one, Rank other) const;

  /// So are adapters. Each is one end point of the topology.
  [[nodiscard]] Node adapters() const { return static_cast<Node>(nodes_ * adapters_per_node_); }
  [[nodiscard]] Node adapter_of(Rank rank) const {
    const Rank first = node_of(rank) * adapters_per_node_;
    return static_cast<Node>(adapters_per_node_ == 1 ? first : first + own_adapter(rank));
  }
  /// Whether the adapter that it uses is attached to another socket.
  [[nodiscard]] bool is_far_from_adapter(Rank rank) const;

 private:
  struct Seat {
    Rank socket = 0;  ///< Within the node.
    Rank core = 0;    ///< Within the socket.
  };

  [[nodiscard]] Seat seat_of(Rank rank) const;
  [[nodiscard]] Rank own_adapter(Rank rank) const;
  [[nodiscard]] Rank first_adapter_from(Rank socket) const;

  Rank ranks_;
  Rank ranks_per_node_;
  Rank nodes_;
  Rank adapters_per_node_;
  bool deals_nodes_;
  bool deals_sockets_;
  Rank sockets_per_node_;
  Rank cores_per_node_;
  Rank cores_per_socket_;
  Rank cores_per_cache_;
};

}  // namespace pollab::sim
