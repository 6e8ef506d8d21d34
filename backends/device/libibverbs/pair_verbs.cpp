// The verbs for queue pairs.
#include <algorithm>
#include <bit>
#include <optional>
#include <string_view>

#include "pollab/backends/device/channel/addresses.hpp"
#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/queue_pair.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

int objection_to_pair(const ibv_context& context, const ibv_qp_init_attr& wanted) {
  if ((wanted.qp_type != IBV_QPT_RC && wanted.qp_type != IBV_QPT_UD) ||
      std::string_view{context.device->name} == management_device_name) {
    return EOPNOTSUPP;
  }
  if (wanted.send_cq == nullptr || wanted.recv_cq == nullptr) return EINVAL;
  const auto& pairs = Objects::of_process().pairs;
  const bool has_number =
      spec().numbering.number_of(spec().slot, pairs.next_index()) < PairNumbering::end;
  const std::uint64_t on_adapter = rank::channel().neighbours_pairs + pairs.count();
  return has_number && on_adapter < spec().habits.limits.queue_pairs ? 0 : ENOMEM;
}

bool is_within_limits(const ibv_qp_cap& size) {
  const AdapterLimits& limits = spec().habits.limits;
  return std::max(size.max_send_wr, size.max_recv_wr) <= limits.queue_entries &&
         std::max(size.max_send_sge, size.max_recv_sge) <= limits.pieces &&
         size.max_inline_data <= limits.inline_bytes;
}

std::uint32_t rounded_entries(std::uint32_t entries) {
  return entries == 0 ? 0 : std::min(std::bit_ceil(entries), spec().habits.limits.queue_entries);
}

/// Lays the send queue out as libmlx5 does. False if it is then too large.
bool fit_into_blocks(ibv_qp_cap& size, ibv_qp_type type) {
  constexpr std::uint32_t block_bytes = 64;
  constexpr std::uint32_t most_request_bytes = 1024;
  constexpr std::uint32_t inline_header_bytes = 4;
  constexpr std::uint32_t piece_bytes = 16;
  if (size.max_send_wr == 0) return true;
  const std::uint32_t header_bytes = type == IBV_QPT_UD ? 64 : 192;
  const std::uint32_t data_bytes =
      std::max(inline_header_bytes + size.max_inline_data, piece_bytes * size.max_send_sge);
  const std::uint32_t request_blocks = (header_bytes + data_bytes + block_bytes - 1) / block_bytes;
  const std::uint32_t queue_blocks = std::bit_ceil(size.max_send_wr * request_blocks);
  size.max_send_wr = queue_blocks / request_blocks;
  size.max_inline_data = request_blocks * block_bytes - header_bytes - inline_header_bytes;
  return request_blocks * block_bytes <= most_request_bytes &&
         queue_blocks <= spec().habits.limits.queue_entries;
}

/// Nothing if it is too large.
std::optional<ibv_qp_cap> size_granted(const ibv_qp_init_attr& wanted) {
  const Sizing sizing = spec().habits.sizing;
  ibv_qp_cap size = wanted.cap;
  size.max_send_sge = std::max(size.max_send_sge, 1U);
  size.max_recv_sge = std::max(size.max_recv_sge, 1U);
  if (wanted.srq != nullptr) size.max_recv_wr = size.max_recv_sge = 0;
  if (sizing == Sizing::without_inline) size.max_inline_data = 0;
  if (!is_within_limits(size)) return std::nullopt;
  if (sizing == Sizing::without_inline) return size;

  size.max_recv_wr = rounded_entries(size.max_recv_wr);
  if (sizing == Sizing::in_blocks)
    return fit_into_blocks(size, wanted.qp_type) ? std::optional{size} : std::nullopt;
  size.max_send_wr = rounded_entries(size.max_send_wr);
  return size;
}

}  // namespace

int ibverbs::post_sends(ibv_qp* queue_pair, ibv_send_wr* first, ibv_send_wr** refused) {
  const rank::Call call;
  if (const int error = injected_error("ibv_post_send")) {
    *refused = first;
    return outcome_of(error);
  }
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
  if (const int error = injected_error("ibv_post_recv")) {
    *refused = first;
    return outcome_of(error);
  }
  return QueuePair::of(pair).post_receives(first, refused);
}

POLLAB_VERB ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* wanted) {
  const rank::Call call;
  if (const int error = injected_error(__func__, Counted::queue_pairs)) return no_object(error);
  // First, because a neighbour may take the last pair meanwhile.
  pay_for_command(spec().costs.command);
  if (const int error = objection_to_pair(*domain->context, *wanted)) return no_object(error);
  const std::optional<ibv_qp_cap> size = size_granted(*wanted);
  if (!size) return spec().habits.explains_refused_pair ? no_object(EINVAL) : nullptr;
  wanted->cap = *size;
  return &(new QueuePair{domain, *wanted})->qp_base;
}

ibv_qp* ibverbs::create_extended_pair(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted) {
  const auto has = [wanted](std::uint32_t field) { return (wanted->comp_mask & field) != 0; };
  constexpr std::uint32_t known =
      IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const bool has_batches = has(IBV_QP_INIT_ATTR_SEND_OPS_FLAGS);
  std::uint64_t operations =
      wanted->qp_type == IBV_QPT_UD ? datagram_operations : reliable_operations;
  if (!spec().habits.has_atomics) operations &= ~atomic_operations;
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
  if (const int error = injected_error(__func__, Counted::state_changes)) return outcome_of(error);
  return outcome_of(QueuePair::of(pair).modify(*wanted, fields));
}

POLLAB_VERB int ibv_query_qp(ibv_qp* queue_pair, ibv_qp_attr* attributes, int /*fields*/,
                             ibv_qp_init_attr* made_with) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  const QueuePair& pair = QueuePair::of(queue_pair);
  rank::spend(pollab::sim::Activity::posting, rank::channel().setup.costs.system_call);
  *attributes = pair.attributes();
  *made_with = {queue_pair->qp_context, queue_pair->send_cq, queue_pair->recv_cq, queue_pair->srq,
                attributes->cap,        queue_pair->qp_type, pair.signals_all()};
  queue_pair->state = attributes->qp_state;
  return 0;
}

POLLAB_VERB int ibv_query_qp_data_in_order(ibv_qp* pair, ibv_wr_opcode /*opcode*/,
                                           std::uint32_t flags) {
  const OrderPromise promise = spec().habits.order_promise;
  const bool is_given = promise == OrderPromise::given ||
                        (promise == OrderPromise::given_in_rts && pair->state == IBV_QPS_RTS);
  return is_given && flags == 0 && !spec().quirks.unordered ? 1 : 0;
}

POLLAB_VERB int ibv_destroy_qp(ibv_qp* pair) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  delete &QueuePair::of(pair);
  return 0;
}
