#include "pollab/backends/device/libibverbs/work_request.hpp"

#include <utility>

#include "pollab/backends/device/libibverbs/paths.hpp"
#include "pollab/backends/device/libibverbs/queue_pair.hpp"

namespace pollab::device::ibverbs {
namespace {

RemoteAccess access_of(const ibv_send_wr& request) {
  RemoteAccess access{.opcode = request.opcode};
  const auto bytes = static_cast<std::uint32_t>(total_bytes(pieces_of(request)));
  if (access.is_atomic()) {
    const auto& atomic = request.wr.atomic;
    return {
        request.opcode, {atomic.remote_addr, bytes, atomic.rkey}, atomic.compare_add, atomic.swap};
  }
  access.range = {request.wr.rdma.remote_addr, bytes, request.wr.rdma.rkey};
  return access;
}

void address_datagram(Posting& posting, const ibv_send_wr& request, const QueuePair& pair) {
  // A key with this bit stands for the sender's own.
  constexpr std::uint32_t controlled_key = 1U << 31;
  const auto& datagram = request.wr.ud;
  const ibv_ah_attr& path = static_cast<const AddressHandle*>(datagram.ah)->path;
  posting.destination = {end_of_path(path), datagram.remote_qpn};
  posting.copies = copies_of_datagram();
  posting.has_global_header = path.is_global != 0;
  posting.datagram_key =
      (datagram.remote_qkey & controlled_key) != 0 ? pair.attributes().qkey : datagram.remote_qkey;
}

ibv_wc_status fault_of(const ibv_send_wr& request, const RemoteAccess& access,
                       const QueuePair& pair) {
  const AdapterLimits& limits = spec().habits.limits;
  const std::uint64_t bytes = total_bytes(pieces_of(request));
  if (bytes > (pair.is_datagram() ? limits.mtu_bytes : limits.message_bytes) ||
      (access.is_atomic() && bytes != sizeof(std::uint64_t))) {
    return IBV_WC_LOC_LEN_ERR;
  }
  const unsigned rights = access.returns_data() ? IBV_ACCESS_LOCAL_WRITE : 0;
  const bool is_permitted =
      is_inline(request) || Memory::of_process().permits(pieces_of(request), pair.domain(), rights);
  return is_permitted ? IBV_WC_SUCCESS : IBV_WC_LOC_PROT_ERR;
}

Posting::Timing timing_of(const ibv_send_wr& request, const Posting& posting) {
  const std::uint32_t bytes = posting.access.range.bytes;
  if (!posting.is_send() && bytes > spec().packet_bytes) return Posting::Timing::transfer;
  const bool needs_no_data = bytes == 0 || posting.access.returns_data() ||
                             (is_inline(request) && bytes <= spec().quick_inline_bytes);
  return needs_no_data ? Posting::Timing::immediate : Posting::Timing::fetched;
}

}  // namespace

bool is_inline(const ibv_send_wr& request) {
  return (request.send_flags & IBV_SEND_INLINE) != 0 &&
         !RemoteAccess{request.opcode}.returns_data();
}

int objection_to(const ibv_send_wr& request, const QueuePair& pair) {
  const ibv_qp_attr& attributes = pair.attributes();
  if (attributes.qp_state != IBV_QPS_RTS && attributes.qp_state != IBV_QPS_ERR) return EINVAL;
  if (static_cast<std::uint32_t>(request.num_sge) > attributes.cap.max_send_sge ||
      (is_inline(request) && total_bytes(pieces_of(request)) > attributes.cap.max_inline_data)) {
    return spec().habits.long_request_error;
  }

  const Posting kind{.access = {request.opcode}};
  if (kind.access.is_atomic() && !spec().habits.has_atomics) return EINVAL;
  const bool is_supported =
      pair.is_datagram() ? kind.is_send() && request.wr.ud.ah != nullptr
                         : kind.is_send() || kind.access.is_write() || kind.access.returns_data();
  return is_supported ? 0 : EINVAL;
}

Posting posting_for(const ibv_send_wr& request, const QueuePair& pair) {
  Posting posting{
      .pair = pair.id(),
      .access = access_of(request),
      .immediate = request.imm_data,
      .destination = pair.peer(),
      .is_signalled = pair.signals_all() || (request.send_flags & IBV_SEND_SIGNALED) != 0,
      .is_solicited = (request.send_flags & IBV_SEND_SOLICITED) != 0};
  if (pair.is_datagram()) address_datagram(posting, request, pair);
  posting.fault = fault_of(request, posting.access, pair);
  posting.timing = timing_of(request, posting);
  return posting;
}

void pay_for_posting(const Posting& posting) {
  const VerbsCosts& costs = spec().costs;
  // A peer is a rank, whichever of its queue pairs is meant.
  static PairAddress last_peer;
  const PairAddress peer{posting.destination.lid,
                         spec().numbering.slot_of(posting.destination.number)};
  Picoseconds cost = costs.post_send;
  if (std::exchange(last_peer, peer) != peer) cost += costs.peer_change;
  if (posting.timing == Posting::Timing::fetched) cost += costs.send_buffer;
  rank::spend(sim::Activity::posting, cost);
}

}  // namespace pollab::device::ibverbs
