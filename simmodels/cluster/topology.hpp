// Which links lie between two nodes. Built-in topologies answer by arithmetic, and store no routes.
#pragma once

#include <cstdint>
#include <memory>

#include "pollab/simmodels/cluster/rate.hpp"
#include "pollab/simmodels/cluster/varying_bandwidth.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

/// An end point of the network: a node, or each of its adapters if it has several.
using Node = std::uint32_t;
/// One direction of a cable.
using LinkId = std::uint32_t;

struct Link {
  [[nodiscard]] Picoseconds time_for(std::uint64_t bytes, Picoseconds start) const {
    return varying == nullptr ? rate.time_for(bytes) : varying->time_for(bytes, start);
  }

  bool shared = true;  ///< False for a backplane that gives every transfer its full rate.
  Picoseconds latency{};
  Rate rate;
  const VaryingBandwidth* varying = nullptr;  ///< Replaces `rate`.
};

/// A route joins two different nodes. It begins and ends with links that are theirs alone.
class Topology {
 public:
  static LinkId egress_link(Node node) { return 2 * node; }
  static LinkId ingress_link(Node node) { return 2 * node + 1; }

  virtual ~Topology() = default;

  [[nodiscard]] virtual std::uint32_t link_count() const = 0;
  [[nodiscard]] virtual std::uint32_t route_length(Node from, Node to) = 0;
  /// `length` is what `route_length` said.
  [[nodiscard]] virtual LinkId link_at(Node from, Node to, std::uint32_t hop,
                                       std::uint32_t length) = 0;
  [[nodiscard]] virtual const Link& link(LinkId id) const = 0;

  [[nodiscard]] virtual Picoseconds route_latency(Node from, Node to);
};

/// A switch, a fat tree or a dragonfly. Throws InputError if it cannot hold so many nodes.
[[nodiscard]] std::unique_ptr<Topology> make_builtin_topology(const PlatformConfig& config,
                                                              Node nodes);

}  // namespace pollab::sim
