#include <fmt/format.h>

#include <algorithm>
#include <simgrid/kernel/routing/NetPoint.hpp>

#include "pollab/simmodels/simgrid/layout.hpp"

namespace pollab::sim {
namespace {

constexpr double unused_host_speed = 1e9;

/// Gives SimGrid a built-in topology's routes. Its own fat tree takes quadratic time to build.
class BuiltinZone final : public routing::NetZoneImpl {
 public:
  BuiltinZone(Topology& topology, const Hardware& hardware)
      : NetZoneImpl("cluster"), topology_(topology), hardware_(hardware) {}

  void create_links(Node nodes) {
    for (std::uint32_t id = 0; id < topology_.link_count(); ++id) {
      // PCIe lies in series with the nodes' own links.
      const double bandwidth = id <= Topology::ingress_link(nodes - 1)
                                   ? std::min(hardware_.link_bandwidth, hardware_.pcie_bandwidth)
                                   : hardware_.link_bandwidth;
      links_.push_back(sim::add_link(*get_iface(), fmt::format("link-{}", id), bandwidth * 1e9));
    }
  }

 private:
  void get_local_route(const routing::NetPoint* source, const routing::NetPoint* destination,
                       routing::Route* into, double* /*latency*/) override {
    const auto from = static_cast<Node>(source->id());
    const auto to = static_cast<Node>(destination->id());
    const std::uint32_t length = topology_.route_length(from, to);
    for (std::uint32_t hop = 0; hop < length; ++hop) {
      into->link_list_.push_back(links_[topology_.link_at(from, to, hop, length)]->get_impl());
    }
  }

  Topology& topology_;
  const Hardware& hardware_;
  std::vector<s4u::Link*> links_;
};

}  // namespace

Layout lay_out_builtin(s4u::Engine& engine, const PlatformConfig& config, Node nodes) {
  Layout layout{.topology = make_builtin_topology(config, nodes)};
  auto* zone = new BuiltinZone(*layout.topology, config.hardware);
  give_to_engine(zone);
  const bool has_flows = config.network == NetworkModel::flow;
  for (Node node = 0; node < (has_flows ? nodes : 1); ++node) {
    layout.hosts.push_back(
        add_host(*zone->get_iface(), fmt::format("node-{}", node), unused_host_speed));
  }
  if (has_flows) zone->create_links(nodes);
  engine.seal_platform();
  return layout;
}

}  // namespace pollab::sim
