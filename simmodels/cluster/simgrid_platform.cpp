#include "pollab/simmodels/cluster/simgrid_platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <unordered_map>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

constexpr double unused_host_speed = 1e9;

std::unique_ptr<s4u::Engine> start_simgrid() {
  std::vector<std::string> words{
      "pollab", "--log=root.thres:error", "--log=no_loc",
      // The defaults model TCP, and round times to a nanosecond.
      "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0", "--cfg=surf/precision:1e-13",
      // Each of SimGrid's guards costs two of a process's 65,530 mappings. Stack has cheaper ones.
      "--cfg=contexts/guard-size:0"};
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  return std::make_unique<s4u::Engine>(&count, arguments.data());
}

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
      links_.push_back(get_iface()->create_link(fmt::format("link-{}", id), bandwidth * 1e9));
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

/// A file's routes may begin or end on shared links, so each gets an ideal port at both ends.
class FileTopology final : public Topology {
 public:
  FileTopology(const s4u::Engine& engine, const std::vector<s4u::Host*>& hosts)
      : hosts_(hosts), links_(2 * hosts.size()) {
    for (s4u::Link* link : engine.get_all_links()) {
      ids_[link] = static_cast<LinkId>(links_.size());
      links_.push_back({.shared = link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE,
                        .latency = Picoseconds{std::llround(link->get_latency() * 1e12)},
                        .rate = Rate::gigabytes_per_second(link->get_bandwidth() / 1e9)});
      // SimGrid would share bandwidth by latency, and can overfill a link that has any.
      link->set_latency(0.0);
    }
  }

  [[nodiscard]] std::uint32_t link_count() const override {
    return static_cast<std::uint32_t>(links_.size());
  }
  std::uint32_t route_length(Node from, Node to) override {
    return static_cast<std::uint32_t>(route(from, to).size() + 2);
  }
  LinkId link_at(Node from, Node to, std::uint32_t hop, std::uint32_t length) override {
    if (hop == 0) return egress_link(from);
    if (hop == length - 1) return ingress_link(to);
    return ids_.at(route(from, to)[hop - 1]);
  }
  [[nodiscard]] const Link& link(LinkId id) const override { return links_[id]; }

 private:
  const std::vector<s4u::Link*>& route(Node from, Node to) {
    // An all-to-all would otherwise keep a route for every pair.
    constexpr std::size_t most_routes_kept = 1 << 20;
    if (routes_.size() == most_routes_kept) routes_.clear();

    const auto [place, is_new] = routes_.try_emplace(std::uint64_t{from} << 32 | to);
    double seconds_outside_links = 0;
    if (is_new) hosts_[from]->route_to(hosts_[to], place->second, &seconds_outside_links);
    if (seconds_outside_links > 0) {
      throw InputError(
          "platform.topology: the file gives latency by coordinates (Vivaldi), which is not "
          "modelled; put it on links");
    }
    if (place->second.empty()) {
      throw InputError(fmt::format("the platform file has no route from {} to {}; add one",
                                   hosts_[from]->get_name(), hosts_[to]->get_name()));
    }
    return place->second;
  }

  const std::vector<s4u::Host*>& hosts_;
  std::vector<Link> links_;
  std::unordered_map<const s4u::Link*, LinkId> ids_;
  std::unordered_map<std::uint64_t, std::vector<s4u::Link*>> routes_;
};

}  // namespace

struct SimgridPlatform::State {
  struct Flow {
    s4u::CommPtr transfer;
    std::function<void()> on_end;
  };

  void load_file(const std::string& path, Node nodes) {
    try {
      engine->load_platform(path);
    } catch (const std::exception& error) {
      throw InputError(
          fmt::format("platform.topology: SimGrid cannot read {}: {}", path, error.what()));
    }
    engine->seal_platform();
    hosts = engine->get_all_hosts();
    if (hosts.size() < nodes) {
      throw InputError(
          fmt::format("platform.topology: {} has {} hosts, but the job needs {}; add hosts, or "
                      "raise platform.ranks_per_node",
                      path, hosts.size(), nodes));
    }
    std::sort(hosts.begin(), hosts.end(), [](const s4u::Host* left, const s4u::Host* right) {
      return strverscmp(left->get_cname(), right->get_cname()) < 0;
    });
    topology = std::make_unique<FileTopology>(*engine, hosts);
    for (Node node = 1; node < nodes; ++node) std::ignore = topology->route_length(0, node);
  }

  void build(const PlatformConfig& config, Node nodes) {
    topology = make_builtin_topology(config, nodes);
    auto* zone = new BuiltinZone(*topology, config.hardware);  // The engine owns its root zone.
    const bool has_flows = config.network == NetworkModel::flow;
    for (Node node = 0; node < (has_flows ? nodes : 1); ++node) {
      hosts.push_back(
          zone->get_iface()->create_host(fmt::format("node-{}", node), unused_host_speed));
    }
    if (has_flows) zone->create_links(nodes);
    engine->seal_platform();
  }

  std::unique_ptr<s4u::Engine> engine = start_simgrid();
  std::vector<s4u::Host*> hosts;
  std::unique_ptr<Topology> topology;
  std::unordered_map<const s4u::Activity*, Flow> flows;
  /// SimGrid still uses a transfer while it reports its end.
  s4u::CommPtr last_ended;
};

SimgridPlatform::SimgridPlatform(const PlatformConfig& config, Node nodes)
    : state_(std::make_unique<State>()) {
  if (config.topology_is_file()) {
    state_->load_file(config.topology, nodes);
  } else {
    state_->build(config, nodes);
  }
  s4u::Activity::on_completion_cb([state = state_.get()](const s4u::Activity& activity) {
    const auto flow = state->flows.extract(&activity);
    if (flow.empty()) return;
    state->last_ended = flow.mapped().transfer;
    flow.mapped().on_end();
  });
}

SimgridPlatform::~SimgridPlatform() = default;

Topology& SimgridPlatform::topology() const {
  return *state_->topology;
}

s4u::Host* SimgridPlatform::actor_host() const {
  return state_->hosts.front();
}

void SimgridPlatform::start_flow(Node from, Node to, std::uint64_t bytes,
                                 std::function<void()> on_end) {
  const s4u::CommPtr transfer =
      s4u::Comm::sendto_async(state_->hosts[from], state_->hosts[to], bytes);
  state_->flows[transfer.get()] = {transfer, std::move(on_end)};
}

}  // namespace pollab::sim
