// Paths, and the verbs for address handles.
#include "pollab/backends/device/libibverbs/paths.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "pollab/backends/device/libibverbs/work_request.hpp"

namespace pollab::device::ibverbs {
namespace {

// Under RoCE v2 an IPv4 header takes the second half of the room for a global header.
constexpr std::size_t ipv4_header_at = 20;
constexpr std::size_t ipv4_source_at = 32;
constexpr std::size_t ipv4_destination_at = 36;

std::uint16_t sender_in(const ibv_grh& header) {
  if (!spec().is_ethernet()) return lid_in(header.sgid);
  __be32 source = 0;
  std::memcpy(&source, reinterpret_cast<const char*>(&header) + ipv4_source_at, sizeof source);
  return static_cast<std::uint16_t>(be32toh(source));
}

std::uint8_t routed_gid_index() {
  std::uint8_t index = 0;
  while (!gid_entry(spec(), index).value().leaves_adapter()) ++index;
  return index;
}

}  // namespace

int resolve_path(const ibv_ah_attr& path) {
  if (path.is_global != 0 ? !gid_entry(spec(), path.grh.sgid_index) : spec().is_ethernet())
    return EINVAL;
  if (!spec().quirks.slow_neighbours) return 0;
  static auto& known = *new std::set<std::uint16_t>{spec().lid};
  return known.insert(end_of_path(path)).second ? ETIMEDOUT : 0;
}

std::uint16_t end_of_path(const ibv_ah_attr& path) {
  if (path.is_global == 0) return path.dlid;
  const std::uint16_t lid = spec().is_ethernet() ? lid_in(path.grh.dgid) : path.dlid;
  const std::optional<GidEntry> own = gid_entry(spec(), path.grh.sgid_index);
  const bool reaches = own && std::ranges::equal(own->of(lid).raw, path.grh.dgid.raw) &&
                       (own->leaves_adapter() || lid == spec().lid);
  return reaches ? lid : 0;
}

ibv_grh global_header_of(const Arrival& arrival) {
  if (spec().is_ethernet()) {
    ibv_grh header{};
    auto* bytes = reinterpret_cast<std::uint8_t*>(&header);
    constexpr std::uint8_t version_4 = 0x45;
    bytes[ipv4_header_at] = version_4;
    std::copy_n(ipv4_gid(arrival.source.lid).raw + 12, 4, bytes + ipv4_source_at);
    std::copy_n(ipv4_gid(spec().lid).raw + 12, 4, bytes + ipv4_destination_at);
    return header;
  }
  constexpr std::uint32_t version_6 = 6U << 28;
  constexpr std::uint8_t infiniband_transport = 0x1b;
  return {.version_tclass_flow = htobe32(version_6),
          .paylen = htobe16(static_cast<std::uint16_t>(arrival.bytes)),
          .next_hdr = infiniband_transport,
          .hop_limit = 1,
          .sgid = link_local_gid(arrival.source.lid),
          .dgid = link_local_gid(spec().lid)};
}

}  // namespace pollab::device::ibverbs

using namespace pollab::device;
using namespace pollab::device::ibverbs;

POLLAB_VERB ibv_ah* ibv_create_ah(ibv_pd* domain, ibv_ah_attr* path) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  if (const int error = has_port(path->port_num) ? resolve_path(*path) : EINVAL)
    return no_object(error);
  ++Domain::of(domain).users;
  return new AddressHandle{{domain->context, domain}, *path};
}

POLLAB_VERB int ibv_init_ah_from_wc(ibv_context* /*context*/, std::uint8_t port, ibv_wc* received,
                                    ibv_grh* header, ibv_ah_attr* path) {
  *path = {.dlid = received->slid, .sl = received->sl, .port_num = port};
  if ((received->wc_flags & IBV_WC_GRH) == 0) return 0;
  const std::uint8_t index = routed_gid_index();
  path->is_global = 1;
  path->grh = {.dgid = gid_entry(spec(), index).value().of(sender_in(*header)),
               .sgid_index = index,
               .hop_limit = UINT8_MAX};
  return 0;
}

POLLAB_VERB ibv_ah* ibv_create_ah_from_wc(ibv_pd* domain, ibv_wc* received, ibv_grh* header,
                                          std::uint8_t port) {
  ibv_ah_attr path{};
  ibv_init_ah_from_wc(domain->context, port, received, header, &path);
  return ibv_create_ah(domain, &path);
}

POLLAB_VERB int ibv_destroy_ah(ibv_ah* handle) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  --Domain::of(handle->pd).users;
  delete static_cast<AddressHandle*>(handle);
  return 0;
}
