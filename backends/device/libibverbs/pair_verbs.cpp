// The verbs for queue pairs and address handles.
#include <algorithm>
#include <bit>

#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/queue_pair.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

int objection_to_pair(const ibv_qp_init_attr& wanted) {
  const AdapterLimits& limits = spec().limits;
  const ibv_qp_cap& size = wanted.cap;
  if (wanted.qp_type != IBV_QPT_RC && wanted.qp_type != IBV_QPT_UD) return EOPNOTSUPP;
  const auto fits = [&](std::uint32_t entries, std::uint32_t pieces) {
    return entries <= limits.queue_entries && pieces <= limits.pieces;
  };
  if (wanted.send_cq == nullptr || wanted.recv_cq == nullptr ||
      size.max_inline_data > limits.inline_bytes || !fits(size.max_send_wr, size.max_send_sge) ||
      (wanted.srq == nullptr && !fits(size.max_recv_wr, size.max_recv_sge))) {
    return EINVAL;
  }
  const auto& pairs = Objects::of_process().pairs;
  const bool has_number =
      spec().numbering.number_of(spec().slot, pairs.next_index()) < PairNumbering::end;
  return has_number && pairs.count() < limits.queue_pairs ? 0 : ENOMEM;
}

/// Like a real adapter, this one rounds its queues up.
ibv_qp_cap size_granted(const ibv_qp_init_attr& wanted) {
  const auto rounded = [](std::uint32_t entries) {
    return entries == 0 ? 0 : std::bit_ceil(entries);
  };
  const ibv_qp_cap& size = wanted.cap;
  const bool shares = wanted.srq != nullptr;
  return {.max_send_wr = rounded(size.max_send_wr),
          .max_recv_wr = shares ? 0 : rounded(size.max_recv_wr),
          .max_send_sge = std::max(size.max_send_sge, 1U),
          .max_recv_sge = shares ? 0 : std::max(size.max_recv_sge, 1U),
          .max_inline_data = size.max_inline_data};
}

}  // namespace

int ibverbs::post_sends(ibv_qp* queue_pair, ibv_send_wr* first, ibv_send_wr** refused) {
  const rank::Call call;
  QueuePair& pair = QueuePair::of(queue_pair);
  for (ibv_send_wr* request = first; request != nullptr; request = request->next) {
    if (const int error = pair.sends().has_room_for(1) ? objection_to(*request, pair) : ENOMEM) {
      rank::spend(pollab::sim::Activity::posting, spec().costs.poll);
      *refused = request;
      return outcome_of(error);
    }
    pair.sends().post(*request);
  }
  return 0;
}

int ibverbs::post_receives(ibv_qp* pair, ibv_recv_wr* first, ibv_recv_wr** refused) {
  const rank::Call call;
  return QueuePair::of(pair).post_receives(first, refused);
}

POLLAB_VERB ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* wanted) {
  const rank::Call call;
  if (const int error = objection_to_pair(*wanted)) return no_object(error);
  pay_for_command(spec().costs.command);
  wanted->cap = size_granted(*wanted);
  return &(new QueuePair{domain, *wanted})->qp_base;
}

ibv_qp* ibverbs::create_extended_pair(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted) {
  const auto has = [wanted](std::uint32_t field) { return (wanted->comp_mask & field) != 0; };
  constexpr std::uint32_t known =
      IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const bool has_batches = has(IBV_QP_INIT_ATTR_SEND_OPS_FLAGS);
  const std::uint64_t operations =
      wanted->qp_type == IBV_QPT_UD ? datagram_operations : reliable_operations;
  if (has(~known) || (has(IBV_QP_INIT_ATTR_CREATE_FLAGS) && wanted->create_flags != 0) ||
      (has_batches && (wanted->send_ops_flags & ~operations) != 0)) {
    return no_object(EOPNOTSUPP);
  }
  if (!has(IBV_QP_INIT_ATTR_PD)) return no_object(EINVAL);

  ibv_qp_init_attr basic{wanted->qp_context, wanted->send_cq, wanted->recv_cq,   wanted->srq,
                         wanted->cap,        wanted->qp_type, wanted->sq_sig_all};
  ibv_qp* pair = ibv_create_qp(wanted->pd, &basic);
  wanted->cap = basic.cap;
  if (pair != nullptr && has_batches) install_batch_operations(QueuePair::of(pair));
  return pair;
}

POLLAB_VERB ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* pair) {
  ibv_qp_ex& extended = QueuePair::of(pair);
  return extended.wr_start != nullptr ? &extended : nullptr;
}

POLLAB_VERB int ibv_modify_qp(ibv_qp* pair, ibv_qp_attr* wanted, int fields) {
  const rank::Call call;
  return outcome_of(QueuePair::of(pair).modify(*wanted, fields));
}

POLLAB_VERB int ibv_query_qp(ibv_qp* queue_pair, ibv_qp_attr* attributes, int /*fields*/,
                             ibv_qp_init_attr* made_with) {
  const rank::Call call;
  const QueuePair& pair = QueuePair::of(queue_pair);
  rank::spend(pollab::sim::Activity::posting, rank::channel().setup.costs.system_call);
  *attributes = pair.attributes();
  *made_with = {queue_pair->qp_context, queue_pair->send_cq, queue_pair->recv_cq, queue_pair->srq,
                attributes->cap,        queue_pair->qp_type, pair.signals_all()};
  queue_pair->state = attributes->qp_state;
  return 0;
}

// All of a packet's bytes land at once.
POLLAB_VERB int ibv_query_qp_data_in_order(ibv_qp* /*pair*/, ibv_wr_opcode /*opcode*/,
                                           std::uint32_t flags) {
  return flags == 0 ? 1 : 0;
}

POLLAB_VERB int ibv_destroy_qp(ibv_qp* pair) {
  const rank::Call call;
  delete &QueuePair::of(pair);
  return 0;
}

POLLAB_VERB ibv_ah* ibv_create_ah(ibv_pd* domain, ibv_ah_attr* path) {
  const rank::Call call;
  if (path->port_num != only_port) return no_object(EINVAL);
  ++Domain::of(domain).users;
  return new AddressHandle{{domain->context, domain}, *path};
}

POLLAB_VERB int ibv_init_ah_from_wc(ibv_context* /*context*/, std::uint8_t port, ibv_wc* received,
                                    ibv_grh* header, ibv_ah_attr* path) {
  *path = {.dlid = received->slid, .sl = received->sl, .port_num = port};
  if ((received->wc_flags & IBV_WC_GRH) == 0) return 0;
  path->is_global = 1;
  path->grh = {.dgid = header->sgid, .hop_limit = header->hop_limit};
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
  --Domain::of(handle->pd).users;
  delete static_cast<AddressHandle*>(handle);
  return 0;
}
