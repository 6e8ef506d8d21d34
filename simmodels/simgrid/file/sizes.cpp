#include "pollab/simmodels/simgrid/file/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <numeric>

namespace pollab::sim {
namespace {

/// Counts are reals, so that their products cannot wrap around.
using Counts = std::vector<double>;

constexpr double most_hosts = 1 << 20;
constexpr double most_cluster_links = 1 << 23;
/// SimGrid keeps a route for each pair of them, and Floyd takes cubic time to find those.
constexpr std::ptrdiff_t most_full_members = 16'384;
constexpr std::ptrdiff_t most_floyd_members = 4096;

/// Reads groups such as "1-4,7" or "2;4,4". Empty if there is anything but whole numbers.
std::vector<Counts> read_groups(const char* text, const char* between, const char* within) {
  std::vector<Counts> groups;
  std::vector<std::string> parts;
  for (const std::string& part : boost::split(parts, text, boost::is_any_of(between))) {
    groups.emplace_back();
    std::vector<std::string> words;
    for (const std::string& word : boost::split(words, part, boost::is_any_of(within))) {
      int number = 0;
      if (!boost::conversion::try_lexical_convert(boost::trim_copy(word), number)) return {};
      groups.back().push_back(number);
    }
  }
  return groups;
}

double product(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies{});
}

double count_radical(const XmlFile& file, pugi::xml_node element) {
  const std::vector<Counts> ranges = read_groups(element.attribute("radical").value(), ",", "-");
  const auto is_range = [](const Counts& ends) {
    return ends.size() <= 2 && ends.front() <= ends.back() && ends.back() < 2e9;
  };
  if (ranges.empty() || !std::ranges::all_of(ranges, is_range)) {
    file.refuse(element, "radical", "write whole numbers and rising ranges, such as 0-15,20");
  }
  double count = 0;
  for (const Counts& ends : ranges) count += ends.back() - ends.front() + 1;
  return count;
}

struct ClusterSize {
  double hosts = 0;
  double links = 0;
};

/// The number of levels, and for each its children, its parents, and the links to each parent.
ClusterSize size_of_fat_tree(const std::vector<Counts>& groups) {
  ClusterSize size{.hosts = product(groups[1])};
  double below = size.hosts;
  for (std::size_t level = 0; level < groups[1].size(); ++level) {
    size.links += below * groups[2][level] * groups[3][level];
    below *= groups[2][level] / groups[1][level];
  }
  return size;
}

ClusterSize size_of_shape(const XmlFile& file, pugi::xml_node cluster, std::string_view topology) {
  const std::vector<Counts> groups =
      read_groups(cluster.attribute("topo_parameters").value(), ";", ",");
  const auto demand = [&](const std::vector<double>& lengths, std::string_view example) {
    const auto fits = [](const Counts& group, double length) {
      return static_cast<double>(group.size()) == length && std::ranges::min(group) > 0;
    };
    if (std::ranges::equal(groups, lengths, fits)) return;
    file.refuse(cluster, "topo_parameters",
                fmt::format("a {} takes positive numbers in a form such as {}", topology, example));
  };
  const Counts first = groups.empty() ? Counts{1} : groups.front();
  if (topology == "TORUS") {
    const auto dimensions = static_cast<double>(first.size());
    demand({dimensions}, "3,2,2");
    return {product(first), product(first) * dimensions};
  }
  if (topology == "FAT_TREE") {
    demand({1, first[0], first[0], first[0]}, "2;4,4;1,2;1,2");
    return size_of_fat_tree(groups);
  }
  // Groups, the chassis of each, and the routers of each, are all linked to one another.
  demand({2, 2, 2, 1}, "3,4;4,3;5,1;2");
  const double routers = groups[0][0] * groups[1][0] * groups[2][0];
  const double hosts = routers * groups[3][0];
  return {hosts, hosts + (routers * (groups[1][0] + groups[2][0]) + first[0] * first[0]) / 2};
}

double count_cluster(const XmlFile& file, pugi::xml_node cluster, Omissions& omissions) {
  const double named = count_radical(file, cluster);
  const std::string_view topology = cluster.attribute("topology").as_string("FLAT");
  if (topology == "FLAT" || named > most_hosts) return named;

  const ClusterSize size = size_of_shape(file, cluster, topology);
  if (size.hosts > named) {
    file.refuse(cluster, "radical",
                fmt::format("it names {} hosts, and topo_parameters needs {}", named, size.hosts));
  }
  if (size.links > most_cluster_links) {
    file.refuse(cluster, "topo_parameters",
                fmt::format("a cluster may have at most {} links", most_cluster_links));
  }
  if (size.hosts < named) {
    omissions.add("topo_parameters has no place for them",
                  fmt::format("the last {} hosts of radical", named - size.hosts),
                  file.line_of(cluster, "radical"));
  }
  return size.hosts;
}

void check_routing_table(const XmlFile& file, pugi::xml_node zone) {
  const std::string_view routing = zone.attribute("routing").value();
  const bool is_full = boost::iequals(routing, "Full");
  if (!is_full && !boost::iequals(routing, "Floyd")) return;
  const std::ptrdiff_t most = is_full ? most_full_members : most_floyd_members;
  const auto is_member = [](pugi::xml_node child) {
    const std::string_view name = child.name();
    return name == "host" || name == "router" || name == "cluster" || name == "zone" ||
           name == "AS";
  };
  if (std::count_if(zone.begin(), zone.end(), is_member) <= most) return;
  file.refuse(zone, "routing",
              fmt::format("such a zone may have at most {} members; use <cluster>, several zones, "
                          "or DijkstraCache",
                          most));
}

}  // namespace

std::uint64_t count_hosts(const XmlFile& file, Omissions& omissions) {
  double hosts = 0;
  for (const pugi::xml_node element : file.elements()) {
    const std::string_view name = element.name();
    if (name == "host") ++hosts;
    if (name == "cluster" || name == "cabinet") hosts += count_cluster(file, element, omissions);
    if (hosts > most_hosts) {
      file.refuse(element, fmt::format("a platform file may have at most {} hosts", most_hosts));
    }
    check_routing_table(file, element);
  }
  return static_cast<std::uint64_t>(hosts);
}

}  // namespace pollab::sim
