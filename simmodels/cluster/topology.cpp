#include "pollab/simmodels/cluster/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

std::uint32_t divide_up(std::uint32_t count, std::uint32_t size) {
  return (count + size - 1) / size;
}

class UniformTopology : public Topology {
 public:
  [[nodiscard]] const Link& link(LinkId id) const final {
    const bool reaches_node = id <= last_ingress_link_ && id % 2 == 1;
    return reaches_node ? to_node_ : to_switch_;
  }
  Picoseconds route_latency(Node from, Node to) final {
    return (route_length(from, to) - 1) * to_switch_.latency + to_node_.latency;
  }

 protected:
  UniformTopology(const Hardware& hardware, Node nodes)
      : to_node_{.latency = hardware.link_latency,
                 .rate = Rate::gigabytes_per_second(hardware.link_bandwidth)},
        to_switch_(to_node_),
        last_ingress_link_(ingress_link(nodes - 1)) {
    to_switch_.latency += hardware.switch_latency;
  }

 private:
  Link to_node_;
  Link to_switch_;
  LinkId last_ingress_link_;
};

/// A route climbs until its subtree holds the destination, whose number chooses among the uplinks
/// ("D-mod-k"). With only its lowest tier, this is one switch.
class FatTree final : public UniformTopology {
 public:
  FatTree(const PlatformConfig& config, Node nodes) : UniformTopology(config.hardware, nodes) {
    add_tier(nodes, 1, 1);
    if (config.topology == "switch") return;

    const std::uint32_t ports = config.switch_ports;
    const auto uplinks = std::max(
        1U, static_cast<std::uint32_t>(std::lround(ports / (config.oversubscription + 1) - 0.01)));
    const std::uint32_t leaf_nodes = config.oversubscription > 1 ? ports - uplinks : uplinks;
    if (nodes <= (config.oversubscription > 1 ? leaf_nodes : ports)) return;
    add_tier(nodes, leaf_nodes, uplinks);
    // The top switches need no uplinks, so all their ports face down.
    while (nodes > std::uint64_t{tiers_.back().subtree_nodes} * ports) {
      add_tier(nodes, tiers_.back().subtree_nodes * (ports / 2),
               tiers_.back().uplinks * (ports / 2));
    }
  }

  [[nodiscard]] std::uint32_t link_count() const override { return link_count_; }

  std::uint32_t route_length(Node from, Node to) override {
    std::uint32_t height = 1;
    while (height < tiers_.size() &&
           from / tiers_[height].subtree_nodes != to / tiers_[height].subtree_nodes) {
      ++height;
    }
    return 2 * height;
  }

  LinkId link_at(Node from, Node to, std::uint32_t hop, std::uint32_t length) override {
    const bool climbing = hop < length / 2;
    const Tier& tier = tiers_[climbing ? hop : length - 1 - hop];
    const std::uint32_t subtree = (climbing ? from : to) / tier.subtree_nodes;
    const std::uint32_t cable = subtree * tier.uplinks + to % tier.uplinks;
    return tier.first_link + 2 * cable + (climbing ? 0 : 1);
  }

 private:
  /// The cables that leave every subtree of one size.
  struct Tier {
    std::uint32_t subtree_nodes;
    std::uint32_t uplinks;
    LinkId first_link;
  };

  void add_tier(Node nodes, std::uint32_t subtree_nodes, std::uint32_t uplinks) {
    tiers_.push_back({subtree_nodes, uplinks, link_count_});
    link_count_ += 2 * uplinks * divide_up(nodes, subtree_nodes);
  }

  std::vector<Tier> tiers_;
  std::uint32_t link_count_ = 0;
};

/// The balanced dragonfly of Kim et al.: a router gives a quarter of its ports to nodes, a quarter
/// to other groups, and the rest to every router of its own group. Routes are minimal.
class Dragonfly final : public UniformTopology {
 public:
  Dragonfly(const PlatformConfig& config, Node nodes)
      : UniformTopology(config.hardware, nodes),
        nodes_(nodes),
        router_nodes_((config.switch_ports + 1) / 4),
        group_routers_(config.switch_ports + 1 - 2 * router_nodes_),
        group_nodes_(group_routers_ * router_nodes_),
        groups_(divide_up(nodes, group_nodes_)) {
    // A group has as many global ports as nodes.
    if (groups_ > group_nodes_ + 1) {
      throw InputError(fmt::format(
          "platform.topology: a dragonfly of {}-port switches holds at most {} nodes, not {}; "
          "raise platform.switch_ports or platform.ranks_per_node",
          config.switch_ports, group_nodes_ * (group_nodes_ + 1), nodes));
    }
  }

  [[nodiscard]] std::uint32_t link_count() const override {
    return local_link(groups_ * group_routers_, 0);
  }
  std::uint32_t route_length(Node from, Node to) override { return route(from, to).length; }
  LinkId link_at(Node from, Node to, std::uint32_t hop, std::uint32_t /*length*/) override {
    return route(from, to).links.at(hop);
  }

 private:
  struct Route {
    void add(LinkId link) { links.at(length++) = link; }

    std::array<LinkId, 5> links{};
    std::uint32_t length = 0;
  };

  [[nodiscard]] Route route(Node from, Node to) const {
    Route path;
    path.add(egress_link(from));
    std::uint32_t router = from / router_nodes_;
    const auto cross_group_to = [&](std::uint32_t next) {
      if (next != router) path.add(local_link(router, next));
    };

    const std::uint32_t from_group = from / group_nodes_;
    const std::uint32_t to_group = to / group_nodes_;
    if (from_group != to_group) {
      // With few groups, several cables join each pair, and the destination chooses one.
      const std::uint32_t cable = to % (group_nodes_ / (groups_ - 1));
      const std::uint32_t exit = global_port(from_group, to_group, cable);
      cross_group_to(router_with(from_group, exit));
      path.add(2 * nodes_ + from_group * group_nodes_ + exit);
      router = router_with(to_group, global_port(to_group, from_group, cable));
    }
    cross_group_to(to / router_nodes_);
    path.add(ingress_link(to));
    return path;
  }

  [[nodiscard]] std::uint32_t global_port(std::uint32_t group, std::uint32_t other,
                                          std::uint32_t cable) const {
    return (other + groups_ - group - 1) % groups_ + cable * (groups_ - 1);
  }
  [[nodiscard]] std::uint32_t router_with(std::uint32_t group, std::uint32_t port) const {
    return group * group_routers_ + port / router_nodes_;
  }
  [[nodiscard]] LinkId local_link(std::uint32_t router, std::uint32_t next) const {
    return 2 * nodes_ + groups_ * group_nodes_ + router * group_routers_ + next % group_routers_;
  }

  Node nodes_;
  std::uint32_t router_nodes_;
  std::uint32_t group_routers_;
  std::uint32_t group_nodes_;
  std::uint32_t groups_;
};

}  // namespace

Picoseconds Topology::route_latency(Node from, Node to) {
  const std::uint32_t length = route_length(from, to);
  Picoseconds latency{0};
  for (std::uint32_t hop = 0; hop < length; ++hop)
    latency += link(link_at(from, to, hop, length)).latency;
  return latency;
}

std::unique_ptr<Topology> make_builtin_topology(const PlatformConfig& config, Node nodes) {
  if (config.topology == "dragonfly") return std::make_unique<Dragonfly>(config, nodes);
  return std::make_unique<FatTree>(config, nodes);
}

}  // namespace pollab::sim
