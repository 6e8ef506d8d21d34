// Reads the ports from libibverbs.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>
#include <string_view>

#include "pollab/backends/verbs/handles.hpp"
#include "pollab/backends/verbs/ports.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

std::string state_fault(ibv_port_state state) {
  if (state == IBV_PORT_ACTIVE) return {};
  if (state == IBV_PORT_INIT || state == IBV_PORT_ARMED) {
    return "the link is up but not configured: start a subnet manager, such as opensm";
  }
  return "the port is down: check the cable, the switch port and, on RoCE, `ip link`";
}

// The kernel has already multiplied the lanes by their speed, for every generation of link.
double read_rate_gbit_s(const ibv_device& device, std::uint32_t port) {
  double rate = 0;
  std::ifstream{fmt::format("{}/ports/{}/rate", device.ibdev_path, port)} >> rate;
  return rate;
}

std::vector<Gid> read_gids(ibv_context* context, std::uint32_t port, int table_size) {
  std::vector<Gid> gids;
  int failure = 0;
  for (int index = 0; index < table_size; ++index) {
    ibv_gid_entry entry{};
    if (const int error = ibv_query_gid_ex(context, port, index, &entry, 0)) {
      // That is how an unused entry answers, and one of another network namespace.
      if (error != ENODATA && error != ENODEV) failure = error;
      continue;
    }
    Gid gid{.index = index, .roce_v2 = entry.gid_type == IBV_GID_TYPE_ROCE_V2};
    std::copy_n(entry.gid.raw, gid.bytes.size(), gid.bytes.begin());
    gids.push_back(gid);
  }
  // The entry that could not be read may be the only one that reaches the other nodes.
  if (std::ranges::none_of(gids, &Gid::routable)) check(failure, "ibv_query_gid_ex");
  return gids;
}

Port read_port(ibv_context* context, std::uint8_t number) {
  ibv_port_attr attributes{};
  check(ibv_query_port(context, number, &attributes), "ibv_query_port");
  const bool ethernet = attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
  return {.device = ibv_get_device_name(context->device),
          .number = number,
          .link_layer = ethernet ? LinkLayer::roce : LinkLayer::infiniband,
          .fault = state_fault(attributes.state),
          .lid = attributes.lid,
          .needs_gid = ethernet || (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0,
          .mtu_bytes = 128U << attributes.active_mtu,
          .rate_gbit_s = read_rate_gbit_s(*context->device, number),
          .gids = read_gids(context, number, attributes.gid_tbl_len),
          .manager_lid = attributes.sm_lid};
}

Port unusable_device(ibv_device* device, std::string fault) {
  return {.device = ibv_get_device_name(device),
          .link_layer = LinkLayer::unsupported,
          .fault = std::move(fault)};
}

void append_ports(ibv_device* device, std::vector<Port>& ports) {
  if (device->transport_type != IBV_TRANSPORT_IB) {
    ports.push_back(unusable_device(device, "it is neither InfiniBand nor RoCE: use another"));
    return;
  }
  // A multi-plane adapter has such a twin. It shows active ports, and carries no data.
  if (std::string_view{ibv_get_device_name(device)}.starts_with("smi")) {
    ports.push_back(unusable_device(device, "it only manages the subnet (SMI): use another"));
    return;
  }
  try {
    const auto context = own(ibv_open_device(device), "ibv_open_device");
    ibv_device_attr attributes{};
    check(ibv_query_device(context.get(), &attributes), "ibv_query_device");
    for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
      ports.push_back(read_port(context.get(), static_cast<std::uint8_t>(number)));
    }
  } catch (const std::system_error& error) {
    ports.push_back(unusable_device(
        device, fmt::format("{}: check that you may read and write /dev/infiniband/{}",
                            error.what(), device->dev_name)));
  }
}

}  // namespace

std::vector<Port> list_ports() {
  int count = 0;
  const Owned<ibv_device*> devices{ibv_get_device_list(&count)};
  // ENOSYS means that the kernel has no RDMA support, which to a user is the same as no device.
  if (!devices && errno != ENOSYS) {
    throw InputError{
        fmt::format("no RDMA device was found (ibv_get_device_list: {}). Check that `ibv_devices` "
                    "works, or use --backend shm",
                    std::strerror(errno))};
  }
  std::vector<Port> ports;
  for (ibv_device* device : std::span(devices.get(), devices ? count : 0)) {
    append_ports(device, ports);
  }
  return ports;
}

}  // namespace pollab::verbs
