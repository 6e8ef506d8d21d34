// Chooses a port, a GID and a partition from lists, without touching a device.
#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "pollab/backends/verbs/ports.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

auto gid_merit(const Gid& gid) {
  return std::tuple{gid.routable(), gid.roce_v2, gid.is_ipv4()};
}

auto choice_merit(const PortChoice& choice) {
  return std::tuple{choice.port.link_layer == LinkLayer::infiniband,
                    !choice.gid || choice.gid->routable(), choice.port.rate_gbit_s};
}

std::optional<Gid> find_gid(const Port& port, std::int32_t index) {
  const auto& gids = port.gids;
  const auto found =
      index == VerbsConfig::any_gid
          ? std::max_element(gids.begin(), gids.end(),
                             [](const Gid& a, const Gid& b) { return gid_merit(a) < gid_merit(b); })
          : std::find_if(gids.begin(), gids.end(),
                         [index](const Gid& gid) { return gid.index == index; });
  return found == gids.end() ? std::nullopt : std::optional{*found};
}

std::string missing_gid_fault(const Port& port, std::int32_t index) {
  if (port.gids.empty()) return "it has no GID: give its network interface an IP address";
  std::vector<std::int32_t> indices;
  for (const Gid& gid : port.gids) indices.push_back(gid.index);
  return fmt::format("it has no GID {}: set verbs.gid_index to one of {}", index,
                     fmt::join(indices, ", "));
}

std::string name_of(const Port& port) {
  return fmt::format("{} port {}", port.device, port.number);
}

std::vector<Port> allowed_ports(const std::vector<Port>& ports, const VerbsConfig& config) {
  if (ports.empty()) {
    throw InputError{
        "no RDMA device was found. Run on a node that has one, with its driver and rdma-core "
        "provider installed, or use --backend shm"};
  }
  std::vector<Port> allowed;
  std::vector<std::string> names;
  for (const Port& port : ports) {
    names.push_back(name_of(port));
    if (!config.device.empty() && config.device != port.device) continue;
    if (config.port == 0 || config.port == port.number) allowed.push_back(port);
  }
  if (allowed.empty()) {
    throw InputError{fmt::format(
        "no RDMA port matches verbs.device = \"{}\" and verbs.port = {}; choose among {}",
        config.device, config.port, fmt::join(names, ", "))};
  }
  return allowed;
}

/// A node's ports may lead to networks that never meet, and no call says so. These are the signs
/// that they do not: one subnet manager and prefix, or on RoCE one /24 or /64.
bool share_network(const PortChoice& one, const PortChoice& other) {
  const auto prefix = [](const PortChoice& choice) {
    const std::vector<Gid>& gids = choice.port.gids;
    Gid gid = choice.gid.value_or(gids.empty() ? Gid{} : gids.front());
    std::fill(gid.bytes.begin() + (gid.is_ipv4() ? 15 : 8), gid.bytes.end(), 0);
    return gid.bytes;
  };
  // Every Ethernet link has the same link-local prefix.
  if (one.port.link_layer == LinkLayer::roce && !one.gid->routable()) return false;
  return one.port.manager_lid == other.port.manager_lid && prefix(one) == prefix(other);
}

PortChoice nearest_of_best(const std::vector<PortChoice>& usable,
                           const std::vector<std::string>& near_devices) {
  const PortChoice& best = *std::ranges::max_element(usable, {}, choice_merit);
  std::vector<const PortChoice*> equals;
  for (const PortChoice& choice : usable) {
    if (&choice == &best ||
        (choice_merit(choice) == choice_merit(best) && share_network(best, choice))) {
      equals.push_back(&choice);
    }
  }
  const PortChoice* nearest = *std::ranges::max_element(equals, {}, [&](const PortChoice* choice) {
    return std::ranges::count(near_devices, choice->port.device);
  });
  PortChoice chosen = *nearest;
  for (const PortChoice* other : equals) {
    if (other->port.device != chosen.port.device) chosen.equals.push_back(name_of(other->port));
  }
  return chosen;
}

std::string list_partitions(std::span<const std::uint16_t> keys) {
  std::vector<std::string> entries;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (partition_of(keys[index]) != 0)
      entries.push_back(fmt::format("{:#06x} at index {}", keys[index], index));
  }
  if (entries.empty()) return "this port is in no partition: ask who runs the subnet manager";
  return fmt::format("this port has {}: set verbs.pkey_index to a partition that all nodes share",
                     fmt::join(entries, ", "));
}

}  // namespace

bool Gid::is_ipv4() const {
  return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), bytes.begin());
}

bool Gid::routable() const {
  if (!roce_v2) return false;
  if (is_ipv4()) return bytes[12] != 127 && !(bytes[12] == 169 && bytes[13] == 254);
  return bytes[0] != 0 && !(bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80);
}

std::string Gid::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

PortChoice choose_port(const std::vector<Port>& ports, const VerbsConfig& config,
                       const std::vector<std::string>& near_devices) {
  std::vector<PortChoice> usable;
  std::string faults;
  for (const Port& port : allowed_ports(ports, config)) {
    const bool by_gid = port.needs_gid || config.gid_index != VerbsConfig::any_gid;
    const PortChoice choice{port, by_gid ? find_gid(port, config.gid_index) : std::nullopt, {}};
    std::string fault = port.fault;
    if (fault.empty() && by_gid && !choice.gid) fault = missing_gid_fault(port, config.gid_index);
    if (fault.empty() && !port.needs_gid && port.lid == 0)
      fault = "it has no LID: check the subnet manager";

    if (fault.empty()) {
      usable.push_back(choice);
    } else {
      faults += fmt::format("\n  {}: {}", name_of(port), fault);
    }
  }
  if (usable.empty()) throw InputError{"no RDMA port can be used:" + faults};
  return nearest_of_best(usable, near_devices);
}

std::uint16_t choose_partition(std::span<const std::uint16_t> keys, const VerbsConfig& config,
                               std::optional<std::uint16_t> first_ranks_key) {
  const bool is_set = config.pkey_index != VerbsConfig::any_partition;
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const std::uint16_t partition = partition_of(keys[index]);
    if (partition == 0 || (is_set && index != static_cast<std::size_t>(config.pkey_index)))
      continue;
    if (first_ranks_key && partition != partition_of(*first_ranks_key)) continue;
    // Two limited members cannot reach each other, and a site may put such a key first.
    if (!best || (keys[index] & full_member) > (keys[*best] & full_member)) best = index;
  }
  if (best) return static_cast<std::uint16_t>(*best);
  const std::string where = is_set ? fmt::format(" at index {}", config.pkey_index) : "";
  throw InputError{first_ranks_key ? fmt::format("rank 0's partition {:#06x} is missing{}; {}",
                                                 *first_ranks_key, where, list_partitions(keys))
                                   : fmt::format("there is no partition key{}; {}", where,
                                                 list_partitions(keys))};
}

std::string describe(const Port& port) {
  if (port.link_layer == LinkLayer::unsupported) return port.device;
  const bool infiniband = port.link_layer == LinkLayer::infiniband;
  return fmt::format("{} port {} ({}, {:g} Gb/s, MTU {}{})", port.device, port.number,
                     infiniband ? "InfiniBand" : "RoCE", port.rate_gbit_s, port.mtu_bytes,
                     infiniband ? fmt::format(", LID {}", port.lid) : "");
}

std::string describe(const PortChoice& choice) {
  if (!choice.gid) return describe(choice.port);
  return fmt::format("{}, GID {} ({})", describe(choice.port), choice.gid->index,
                     choice.gid->text());
}

std::string describe_with_equals(const PortChoice& choice) {
  if (choice.equals.empty()) return describe(choice);
  return fmt::format("{} or, for a rank that is nearer to it, {}", describe(choice),
                     fmt::join(choice.equals, " or "));
}

}  // namespace pollab::verbs
