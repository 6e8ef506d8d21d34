#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <cstring>
#include <deque>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Host.hpp>
#include <system_error>
#include <unordered_map>

#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/date.hpp"
#include "pollab/simmodels/simgrid/layout.hpp"

namespace pollab::sim {
namespace {

/// Gives the link its bandwidth at `now`, and comes back at each change.
void follow_in_simgrid(s4u::Link* link, const VaryingBandwidth& bandwidth, Picoseconds now) {
  const VaryingBandwidth::Stretch stretch = bandwidth.at(now);
  link->set_bandwidth(stretch.bytes_per_second);
  if (stretch.until == Picoseconds::max()) return;
  simgrid::kernel::timer::Timer::set(date_of(stretch.until), [link, &bandwidth, stretch] {
    follow_in_simgrid(link, bandwidth, stretch.until);
  });
}

/// A file's routes may begin or end on shared links, so each gets an ideal port at both ends.
class FileTopology final : public Topology {
 public:
  FileTopology(std::string path, const s4u::Engine& engine, const std::vector<s4u::Host*>& hosts)
      : path_(std::move(path)), hosts_(hosts), links_(2 * hosts.size()) {
    for (s4u::Link* link : engine.get_all_links()) {
      ids_[link] = static_cast<LinkId>(links_.size());
      links_.push_back({.shared = link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE,
                        .latency = Picoseconds{std::llround(link->get_latency() * 1e12)},
                        .rate = Rate::gigabytes_per_second(link->get_bandwidth() / 1e9)});
      // SimGrid would share bandwidth by latency, and can overfill a link that has any.
      link->set_latency(0.0);
    }
  }

  void vary(const VaryingLink& varying, bool has_flows) {
    for (s4u::Link* link : directions_of(varying)) {
      Link& own = links_[ids_.at(link)];
      if (own.varying != nullptr) refuse(varying, "has its bandwidth traced twice; remove one");
      VaryingBandwidth& bandwidth = bandwidths_.emplace_back(varying.bandwidth);
      bandwidth.initial_bytes_per_second = link->get_bandwidth();
      own.varying = &bandwidth;
      if (has_flows) follow_in_simgrid(link, bandwidth, Picoseconds{0});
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
  using Route = std::vector<s4u::Link*>;

  /// SimGrid makes two links of one that is SPLITDUPLEX.
  [[nodiscard]] std::vector<s4u::Link*> directions_of(const VaryingLink& varying) const {
    if (s4u::Link* link = s4u::Link::by_name_or_null(varying.id)) return {link};
    s4u::Link* up = s4u::Link::by_name_or_null(varying.id + "_UP");
    s4u::Link* down = s4u::Link::by_name_or_null(varying.id + "_DOWN");
    if (up == nullptr || down == nullptr) refuse(varying, "does not exist; name one that does");
    return {up, down};
  }

  [[noreturn]] void refuse(const VaryingLink& link, std::string_view cause) const {
    throw InputError(fmt::format("platform.topology: {}:{}: the link \"{}\" {}", path_, link.line,
                                 link.id, cause));
  }

  const Route& route(Node from, Node to) {
    // An all-to-all would otherwise keep a route for every pair.
    constexpr std::size_t most_routes_kept = 1 << 20;
    if (routes_.size() == most_routes_kept) routes_.clear();

    const auto [place, is_new] = routes_.try_emplace(std::uint64_t{from} << 32 | to);
    if (is_new) place->second = find_route(*hosts_[from], *hosts_[to]);
    return place->second;
  }

  [[nodiscard]] Route find_route(const s4u::Host& from, const s4u::Host& to) const {
    constexpr std::size_t most_links = 10'000;
    Route links;
    std::string cause;
    try {
      double seconds = 0;
      from.route_to(&to, links, &seconds);
      if (links.size() > most_links) cause = fmt::format(" of at most {} links", most_links);
    } catch (const std::exception& error) {
      cause = fmt::format(" ({})", error.what());
    }
    if (!links.empty() && cause.empty()) return links;
    throw InputError(fmt::format("platform.topology: {} has no route from {} to {}{}; add one",
                                 path_, from.get_name(), to.get_name(), cause));
  }

  std::string path_;
  std::vector<s4u::Host*> hosts_;
  std::vector<Link> links_;
  std::deque<VaryingBandwidth> bandwidths_;
  std::unordered_map<const s4u::Link*, LinkId> ids_;
  std::unordered_map<std::uint64_t, Route> routes_;
};

/// SimGrid reads only from a path.
void load_text(s4u::Engine& engine, const std::string& text, const std::string& users_path) {
  const int copy = memfd_create("pollab-platform", MFD_CLOEXEC);
  if (copy < 0 || write(copy, text.data(), text.size()) != std::ssize(text)) {
    throw std::system_error(errno, std::generic_category(), "cannot hand SimGrid the platform");
  }
  const std::string path = fmt::format("/proc/self/fd/{}", copy);
  try {
    engine.load_platform(path);
    engine.seal_platform();
  } catch (const std::exception& error) {
    const std::string said = boost::replace_all_copy(std::string{error.what()}, path, users_path);
    throw InputError(describe_rejection(users_path, said));
  }
  close(copy);
}

}  // namespace

std::string describe_rejection(const std::string& path, const std::string& said) {
  const std::string reason = boost::trim_copy(said);
  return fmt::format("platform.topology: SimGrid rejects {}: {:.500}", path,
                     reason.substr(0, std::min(reason.find('\n'), reason.find(" Existing "))));
}

PlatformFile read_platform_for(const std::string& path, Node nodes) {
  try {
    PlatformFile file = read_platform_file(path);
    if (file.hosts >= nodes) return file;
    throw InputError(fmt::format(
        "{} has {} hosts, but the job needs {}; add hosts, or raise platform.ranks_per_node", path,
        file.hosts, nodes));
  } catch (const InputError& error) {
    throw InputError(fmt::format("platform.topology: {}", error.what()));
  }
}

Layout lay_out_file(s4u::Engine& engine, const PlatformConfig& config, Node nodes) {
  const PlatformFile file = read_platform_for(config.topology, nodes);
  load_text(engine, file.text_for_simgrid, config.topology);

  std::vector<s4u::Host*> hosts = engine.get_all_hosts();
  if (hosts.size() != file.hosts) {
    throw InputError(describe_rejection(
        config.topology, fmt::format("it made {} of the {} hosts", hosts.size(), file.hosts)));
  }
  std::sort(hosts.begin(), hosts.end(), [](const s4u::Host* left, const s4u::Host* right) {
    return strverscmp(left->get_cname(), right->get_cname()) < 0;
  });
  auto topology = std::make_unique<FileTopology>(config.topology, engine, hosts);
  for (const VaryingLink& link : file.varying_links) {
    topology->vary(link, config.network == NetworkModel::flow);
  }
  // Every barrier needs these. Any other route is looked for when it is first used.
  for (Node node = 1; node < nodes; ++node) {
    std::ignore = topology->route_length(0, node);
    std::ignore = topology->route_length(node, (node + 1) % nodes);
  }
  return {std::move(topology), std::move(hosts)};
}

}  // namespace pollab::sim
