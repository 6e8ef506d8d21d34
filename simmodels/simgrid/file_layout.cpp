#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <simgrid/s4u/Host.hpp>
#include <unordered_map>

#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/layout.hpp"

namespace pollab::sim {
namespace {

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

  std::vector<s4u::Host*> hosts_;
  std::vector<Link> links_;
  std::unordered_map<const s4u::Link*, LinkId> ids_;
  std::unordered_map<std::uint64_t, std::vector<s4u::Link*>> routes_;
};

}  // namespace

Layout lay_out_file(s4u::Engine& engine, const PlatformConfig& config, Node nodes) {
  const std::string& path = config.topology;
  try {
    engine.load_platform(path);
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("platform.topology: SimGrid cannot read {}: {}", path, error.what()));
  }
  engine.seal_platform();
  std::vector<s4u::Host*> hosts = engine.get_all_hosts();
  if (hosts.size() < nodes) {
    throw InputError(
        fmt::format("platform.topology: {} has {} hosts, but the job needs {}; add hosts, or "
                    "raise platform.ranks_per_node",
                    path, hosts.size(), nodes));
  }
  std::sort(hosts.begin(), hosts.end(), [](const s4u::Host* left, const s4u::Host* right) {
    return strverscmp(left->get_cname(), right->get_cname()) < 0;
  });
  auto topology = std::make_unique<FileTopology>(engine, hosts);
  for (Node node = 1; node < nodes; ++node) std::ignore = topology->route_length(0, node);
  return {std::move(topology), std::move(hosts)};
}

}  // namespace pollab::sim
