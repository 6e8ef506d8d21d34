// The verbs that describe a port.
#include <algorithm>
#include <bit>
#include <cstring>

#include "pollab/backends/device/libibverbs/events.hpp"
#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/paths.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

constinit bool is_in_outage = false;

ibv_port_attr attributes_of_port(std::uint8_t port) {
  constexpr std::uint8_t four_lanes = 2;
  constexpr std::uint8_t looking_for_link = 2;
  constexpr std::uint8_t link_up = 5;
  const AdapterLimits& limits = spec().habits.limits;
  const bool is_up = is_cabled(port) && !is_in_outage;
  const bool has_lid = is_cabled(port) && !spec().is_ethernet();
  return {.state = is_up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
          .max_mtu = IBV_MTU_4096,
          .active_mtu = static_cast<ibv_mtu>(std::countr_zero(limits.mtu_bytes / 128)),
          .gid_tbl_len = static_cast<int>(gid_table_size(spec())),
          .max_msg_sz = limits.message_bytes,
          .pkey_tbl_len = partition_count(spec()),
          .lid = has_lid ? spec().lid : std::uint16_t{0},
          .sm_lid = has_lid,
          .max_vl_num = 4,
          .subnet_timeout = 18,
          .active_width = four_lanes,
          .active_speed = spec().lane_speed,
          .phys_state = is_up ? link_up : looking_for_link,
          .link_layer = spec().is_ethernet() ? std::uint8_t{IBV_LINK_LAYER_ETHERNET}
                                             : std::uint8_t{IBV_LINK_LAYER_INFINIBAND},
          .flags = spec().is_ethernet() ? std::uint8_t{IBV_QPF_GRH_REQUIRED} : std::uint8_t{0}};
}

/// Returns an error number.
int read_gid(std::uint32_t port, std::uint32_t index, ibv_gid_entry& into) {
  if (!has_port(port) || index >= gid_table_size(spec())) return EINVAL;
  const std::optional<GidEntry> entry = gid_entry(spec(), index);
  if (!entry) return ENODATA;
  into = {.gid = entry->of(is_cabled(port) ? spec().lid : 0),
          .gid_index = index,
          .port_num = port,
          .gid_type = entry->type};
  return 0;
}

}  // namespace

void ibverbs::change_port(const PortChange& change, pollab::Picoseconds time) {
  is_in_outage = !change.is_up;
  const ibv_async_event event{{.port_num = port_count(spec())},
                              change.is_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR};
  for (Context* context : Objects::of_process().contexts) context->events.raise(event, time);
}

int ibverbs::describe_port(ibv_context* /*context*/, std::uint8_t port, ibv_port_attr* into,
                           std::size_t bytes) {
  if (const int error = injected_error("ibv_query_port")) return outcome_of(error);
  if (!has_port(port)) return outcome_of(EINVAL);
  const ibv_port_attr attributes = attributes_of_port(port);
  std::memset(into, 0, bytes);
  std::memcpy(into, &attributes, std::min(bytes, sizeof attributes));
  return 0;
}

// Programs that call this were built when the structure was shorter.
POLLAB_VERB int ibv_query_port(ibv_context* context, std::uint8_t port,
                               _compat_ibv_port_attr* into) {
  return describe_port(context, port, reinterpret_cast<ibv_port_attr*>(into),
                       offsetof(ibv_port_attr, port_cap_flags2));
}

// An entry that is not in use reads as zeros.
POLLAB_VERB int ibv_query_gid(ibv_context* /*context*/, std::uint8_t port, int index,
                              ibv_gid* into) {
  if (const int error = injected_error(__func__)) return failure(error);
  ibv_gid_entry entry{};
  if (read_gid(port, static_cast<std::uint32_t>(index), entry) == EINVAL) return failure(EINVAL);
  *into = entry.gid;
  return 0;
}

POLLAB_VERB int _ibv_query_gid_ex(ibv_context* /*context*/, std::uint32_t port, std::uint32_t index,
                                  ibv_gid_entry* into, std::uint32_t flags, std::size_t bytes) {
  if (const int error = injected_error("ibv_query_gid_ex")) return outcome_of(error);
  return outcome_of(flags != 0 || bytes < sizeof *into ? EINVAL : read_gid(port, index, *into));
}

POLLAB_VERB ssize_t _ibv_query_gid_table(ibv_context* /*context*/, ibv_gid_entry* into,
                                         std::size_t most, std::uint32_t flags, std::size_t bytes) {
  if (const int error = injected_error("ibv_query_gid_table")) return -error;
  if (flags != 0 || bytes != sizeof *into) return -EINVAL;
  std::size_t count = 0;
  ibv_gid_entry entry{};
  for (std::uint32_t port = 1; has_port(port); ++port) {
    for (std::uint32_t index = 0; read_gid(port, index, entry) == 0; ++index) {
      if (count == most) return -EINVAL;
      into[count++] = entry;
    }
  }
  return static_cast<ssize_t>(count);
}

// Its type is one of two: 1 for RoCE v2, and 0 for the rest.
POLLAB_VERB int ibv_query_gid_type(ibv_context* /*context*/, std::uint8_t port, unsigned index,
                                   int* type) {
  ibv_gid_entry entry{};
  if (read_gid(port, index, entry) == EINVAL) return failure(EINVAL);
  *type = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 1 : 0;
  return 0;
}

POLLAB_VERB int ibv_query_pkey(ibv_context* /*context*/, std::uint8_t port, int index,
                               __be16* into) {
  if (const int error = injected_error(__func__)) return failure(error);
  if (!has_port(port) || index < 0 || index >= partition_count(spec())) return failure(EINVAL);
  *into = htobe16(partition_at(spec(), static_cast<std::uint16_t>(index)));
  return 0;
}

POLLAB_VERB int ibv_get_pkey_index(ibv_context* /*context*/, std::uint8_t port, __be16 key) {
  if (const int error = injected_error(__func__)) return failure(error);
  for (std::uint16_t index = 0; has_port(port) && index < partition_count(spec()); ++index) {
    if (partition_at(spec(), index) == be16toh(key)) return index;
  }
  return failure(ENOENT);
}
