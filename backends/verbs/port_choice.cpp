// Chooses a port and a GID from a list, without touching a device.
#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "pollab/backends/verbs/ports.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool is_ipv4(const Gid& gid) {
  return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), gid.bytes.begin());
}

auto gid_merit(const Gid& gid) {
  return std::tuple{gid.routable(), gid.roce_v2, is_ipv4(gid)};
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

std::vector<Port> allowed_ports(const std::vector<Port>& ports, const VerbsConfig& config) {
  if (ports.empty()) {
    throw InputError{
        "no RDMA device was found. Run on a node that has one, with its driver and rdma-core "
        "provider installed, or use --backend shm"};
  }
  std::vector<Port> allowed;
  std::vector<std::string> names;
  for (const Port& port : ports) {
    names.push_back(fmt::format("{} port {}", port.device, port.number));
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

}  // namespace

bool Gid::routable() const {
  if (!roce_v2) return false;
  if (is_ipv4(*this)) return bytes[12] != 127 && !(bytes[12] == 169 && bytes[13] == 254);
  return bytes[0] != 0 && !(bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80);
}

std::string Gid::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

PortChoice choose_port(const std::vector<Port>& ports, const VerbsConfig& config) {
  std::optional<PortChoice> best;
  std::string faults;
  for (const Port& port : allowed_ports(ports, config)) {
    const bool by_gid = port.needs_gid || config.gid_index != VerbsConfig::any_gid;
    const PortChoice choice{port, by_gid ? find_gid(port, config.gid_index) : std::nullopt};
    std::string fault = port.fault;
    if (fault.empty() && by_gid && !choice.gid) fault = missing_gid_fault(port, config.gid_index);

    if (!fault.empty()) {
      faults += fmt::format("\n  {} port {}: {}", port.device, port.number, fault);
    } else if (!best || choice_merit(choice) > choice_merit(*best)) {
      best = choice;
    }
  }
  if (!best) throw InputError{"no RDMA port can be used:" + faults};
  return *best;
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

}  // namespace pollab::verbs
