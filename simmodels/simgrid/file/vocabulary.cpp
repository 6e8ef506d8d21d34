#include "pollab/simmodels/simgrid/file/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <map>
#include <set>
#include <utility>

#include "pollab/engine/settings.hpp"

namespace pollab::sim {
namespace {

using Names = std::vector<std::string>;

/// The attributes that each element may have.
const std::map<std::string, Names, std::less<>>& known_elements() {
  static const auto elements = [] {
    const std::pair<const char*, const char*> rows[] = {
        {"platform", "version"},
        {"config", "id"},
        {"prop model_prop", "id value"},
        {"zone AS", "id routing"},
        {"host", "id speed core pstate coordinates speed_file availability_file state_file"},
        {"router", "id coordinates"},
        {"cluster",
         "id prefix suffix radical speed core bw lat sharing_policy topology topo_parameters bb_bw "
         "bb_lat bb_sharing_policy router_id limiter_link loopback_bw loopback_lat"},
        {"cabinet", "id prefix suffix radical speed bw lat"},
        {"link", "id bandwidth latency sharing_policy bandwidth_file latency_file state_file"},
        {"backbone", "id bandwidth latency"},
        {"host_link", "id up down"},
        {"route", "src dst symmetrical"},
        {"zoneRoute ASroute", "src dst gw_src gw_dst symmetrical"},
        {"bypassRoute", "src dst"},
        {"bypassZoneRoute bypassASroute", "src dst gw_src gw_dst"},
        {"link_ctn", "id direction"},
        {"trace", "id file periodicity"},
        {"trace_connect", "kind trace element"},
        {"random", "id min max mean std_deviation seed radical generator"},
        {"disk", "id read_bw write_bw"},
        {"storage_type", "id model size content"},
        {"storage", "id typeId content attach"},
        {"mount", "storageId name"},
        {"actor process", "host function start_time kill_time on_failure"},
        {"argument", "value"}};
    std::map<std::string, Names, std::less<>> table;
    for (const auto& [spellings, attributes] : rows) {
      Names names;
      for (const std::string& name : boost::split(names, spellings, boost::is_space())) {
        boost::split(table[name], attributes, boost::is_space());
      }
    }
    return table;
  }();
  return elements;
}

constexpr std::string_view no_processors =
    "a node's processor comes from platform.profile and platform.cores_per_node";
constexpr std::string_view no_failures = "hosts and links never fail here";
constexpr std::string_view no_latency_changes = "a link's latency is constant here";
constexpr std::string_view no_loopback = "the ranks of a node talk through shared memory";
constexpr std::string_view no_storage = "storage is not modelled";
constexpr std::string_view no_actors = "the scenario says what runs, and where";
constexpr std::string_view no_use = "nothing uses it";

const std::map<std::string_view, std::string_view> unmodelled_attributes{
    {"core", no_processors},
    {"pstate", no_processors},
    {"speed_file", no_processors},
    {"availability_file", no_processors},
    {"state_file", no_failures},
    {"latency_file", no_latency_changes},
    {"coordinates", "only links have latency here"},
    {"loopback_bw", no_loopback},
    {"loopback_lat", no_loopback}};

const std::map<std::string_view, std::string_view> unmodelled_elements{
    {"disk", no_storage},  {"storage_type", no_storage}, {"storage", no_storage},
    {"mount", no_storage}, {"actor", no_actors},         {"process", no_actors},
    {"random", no_use}};

const std::map<std::string_view, std::string_view> unmodelled_trace_kinds{
    {"HOST_AVAIL", no_failures},
    {"LINK_AVAIL", no_failures},
    {"SPEED", no_processors},
    {"LATENCY", no_latency_changes}};

constexpr std::string_view no_wifi =
    "Wi-Fi is not modelled; describe the network with wired links, in a zone such as Full";
constexpr std::string_view no_vivaldi =
    "latency by coordinates (Vivaldi) is not modelled; use <host>, and put the latency on links";

void check_names(const XmlFile& file, pugi::xml_node element) {
  const std::string_view name = element.name();
  if (name == "peer") file.refuse(element, fmt::format("<peer>: {}", no_vivaldi));
  if (name == "include") {
    file.refuse(element, "SimGrid no longer reads <include>; put that file's elements here");
  }
  const auto known = known_elements().find(name);
  if (known == known_elements().end()) {
    Names all;
    for (const auto& entry : known_elements()) all.push_back(entry.first);
    file.refuse(element, fmt::format("there is no element <{:.60}>; did you mean <{}>?", name,
                                     nearest_name(name.substr(0, 60), all)));
  }
  for (const pugi::xml_attribute attribute : element.attributes()) {
    const std::string_view key = attribute.name();
    if (std::ranges::count(known->second, key) == 0) {
      file.refuse(element, attribute.name(),
                  fmt::format("there is no such attribute; did you mean {}?",
                              nearest_name(key.substr(0, 60), known->second)));
    }
    if (attribute != element.attribute(attribute.name())) {
      file.refuse(element, attribute.name(), "it is given twice; remove one");
    }
  }
  if (name != "trace" && !element.text().empty()) {
    file.refuse(element,
                fmt::format("<{}> holds the text \"{:.40}\"; remove it, or make it a comment", name,
                            boost::trim_copy(std::string{element.text().get()})));
  }
}

void check_choice(const XmlFile& file, pugi::xml_node element, const char* attribute,
                  const Names& choices) {
  const std::string_view value = element.attribute(attribute).value();
  if (element.attribute(attribute).empty() || std::ranges::count(choices, value) > 0) return;
  file.refuse(element, attribute, fmt::format("use one of {}", fmt::join(choices, ", ")));
}

bool has_routing(pugi::xml_node zone, const char* routing) {
  return boost::iequals(zone.attribute("routing").value(), routing);
}

void check_routing(const XmlFile& file, pugi::xml_node zone) {
  if (has_routing(zone, "Wifi")) file.refuse(zone, "routing", no_wifi);
  if (has_routing(zone, "Vivaldi")) file.refuse(zone, "routing", no_vivaldi);
  const auto routings = {"Full", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "None"};
  if (std::ranges::none_of(routings, [&](const char* one) { return has_routing(zone, one); })) {
    file.refuse(zone, "routing", fmt::format("use one of {}", fmt::join(routings, ", ")));
  }
}

void check_meaning(const XmlFile& file, pugi::xml_node element) {
  const std::string_view name = element.name();
  if (name == "zone" || name == "AS") check_routing(file, element);
  if (element.attribute("sharing_policy").value() == std::string_view{"WIFI"}) {
    file.refuse(element, "sharing_policy", no_wifi);
  }
  check_choice(file, element, "sharing_policy", {"SHARED", "SPLITDUPLEX", "FULLDUPLEX", "FATPIPE"});
  check_choice(file, element, "bb_sharing_policy", {"SHARED", "FATPIPE"});
  check_choice(file, element, "topology", {"FLAT", "TORUS", "FAT_TREE", "DRAGONFLY"});
  check_choice(file, element, "symmetrical", {"YES", "NO", "yes", "no"});
  check_choice(file, element, "direction", {"UP", "DOWN", "NONE"});
  check_choice(file, element, "kind",
               {"BANDWIDTH", "LATENCY", "LINK_AVAIL", "HOST_AVAIL", "SPEED"});
  // SimGrid would drop these without a word, or give them to a later zone.
  if ((name == "backbone" || name == "cabinet" || name == "host_link") &&
      !has_routing(element.parent(), "Cluster")) {
    file.refuse(element, fmt::format("<{}> belongs in a zone with routing=\"Cluster\"", name));
  }
  if (name == "backbone" && !element.previous_sibling("backbone").empty()) {
    file.refuse(element, "a zone has at most one <backbone>; remove one");
  }
}

class Remover {
 public:
  Remover(const XmlFile& file, Omissions& omissions) : file_(file), omissions_(omissions) {
    for (const pugi::xml_node element : file.elements()) {
      connected_traces_.emplace(element.attribute("trace").value());
    }
  }

  void clean(pugi::xml_node parent) {
    for (pugi::xml_node next = parent.first_child(); !next.empty();) {
      const pugi::xml_node element = std::exchange(next, next.next_sibling());
      if (note_if_unwanted(element)) {
        parent.remove_child(element);
      } else {
        clean_attributes(element);
        clean(element);
      }
    }
  }

 private:
  /// Whether SimGrid must not see it. Settings and traces that are modelled have been read by now.
  bool note_if_unwanted(pugi::xml_node element) {
    const std::string_view name = element.name();
    const std::string id = element.attribute("id").value();
    const auto note = [&](std::string_view reason, const std::string& what) {
      omissions_.add(reason, what, file_.line_of(element));
      return true;
    };
    if (const auto found = unmodelled_elements.find(name); found != unmodelled_elements.end()) {
      return note(found->second, fmt::format("<{}>", name));
    }
    if (name == "prop") return note("properties mean nothing here", "the property " + id);
    if (name == "route" &&
        std::string_view{element.attribute("src").value()} == element.attribute("dst").value()) {
      return note(no_loopback, "a <route> from a host to itself");
    }
    if (name == "trace" && !connected_traces_.contains(id)) note(no_use, "<trace> " + id);
    if (name == "trace_connect") {
      const std::string_view kind = element.attribute("kind").as_string("HOST_AVAIL");
      if (kind != "BANDWIDTH") {
        note(unmodelled_trace_kinds.at(kind), fmt::format("<trace_connect> of kind {}", kind));
      }
    }
    return name == "config" || name == "trace" || name == "trace_connect";
  }

  void clean_attributes(pugi::xml_node element) {
    for (const auto& [name, reason] : unmodelled_attributes) drop(element, name.data(), reason);
    element.remove_attribute("bandwidth_file");
    if (pugi::xml_attribute speed = element.attribute("speed")) {
      // The format demands a speed, so it says something only where it sets a host apart.
      if (first_speed_.empty()) first_speed_ = speed.value();
      if (first_speed_ != speed.value()) {
        omissions_.add(no_processors, "speed", file_.line_of(element, "speed"));
      }
      speed = "1f";
    }
    // The format's default, which SimGrid's parser lacks.
    if (element.name() == std::string_view{"link"} && element.attribute("latency").empty()) {
      element.append_attribute("latency") = "0s";
    }
    if (element.name() == std::string_view{"cluster"}) clean_cluster(element);
  }

  /// SimGrid itself ignores all of these.
  void clean_cluster(pugi::xml_node cluster) {
    if (cluster.attribute("sharing_policy").value() == std::string_view{"FATPIPE"}) {
      omissions_.add("SimGrid makes a cluster's own links SHARED instead", "sharing_policy FATPIPE",
                     file_.line_of(cluster, "sharing_policy"));
    }
    if (cluster.attribute("topology").as_string("FLAT") == std::string_view{"FLAT"}) {
      drop(cluster, "topo_parameters", "the cluster's topology is FLAT");
      if (*cluster.attribute("bb_bw").value() != '\0') return;
      return drop(cluster, "bb_sharing_policy", "a cluster without bb_bw has no backbone");
    }
    for (const char* name : {"bb_bw", "bb_lat", "bb_sharing_policy", "router_id"}) {
      drop(cluster, name, "only a FLAT cluster has a backbone and a router");
    }
  }

  void drop(pugi::xml_node element, const char* attribute, std::string_view reason) {
    if (*element.attribute(attribute).value() != '\0') {
      omissions_.add(reason, attribute, file_.line_of(element, attribute));
    }
    element.remove_attribute(attribute);
  }

  const XmlFile& file_;
  Omissions& omissions_;
  std::set<std::string> connected_traces_;
  std::string first_speed_;
};

/// SimGrid 4.1 crashes on a torus, a fat tree or a dragonfly that is in no zone.
void put_clusters_in_zones(pugi::xml_node root) {
  while (const pugi::xml_node cluster = root.child("cluster")) {
    pugi::xml_node zone = root.insert_child_before("zone", cluster);
    zone.append_attribute("id") = fmt::format("around {}", cluster.attribute("id").value()).c_str();
    zone.append_attribute("routing") = "Full";
    zone.append_move(cluster);
  }
}

}  // namespace

void check_vocabulary(const XmlFile& file) {
  const pugi::xml_node root = file.root();
  if (root.name() != std::string_view{"platform"} || !root.next_sibling().empty()) {
    file.refuse(root, "a SimGrid platform file holds one <platform>; is this the right file?");
  }
  const double version = root.attribute("version").as_double();
  if (version < 4 || version > 4.1) {
    file.refuse(root, "version", "use 4.1; SimGrid's simgrid_update_xml converts an older file");
  }
  for (const pugi::xml_node element : file.elements()) {
    check_names(file, element);
    check_meaning(file, element);
  }
}

void remove_unmodelled(const XmlFile& file, Omissions& omissions) {
  Remover{file, omissions}.clean(file.root());
  put_clusters_in_zones(file.root());
}

}  // namespace pollab::sim
