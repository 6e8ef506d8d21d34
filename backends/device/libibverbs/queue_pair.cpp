#include "pollab/backends/device/libibverbs/queue_pair.hpp"

#include <algorithm>
#include <utility>

#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/paths.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"
#include "pollab/backends/device/libibverbs/transitions.hpp"

namespace pollab::device::ibverbs {
namespace {

ibv_wc completion_of(const Arrival& arrival, bool is_datagram) {
  ibv_wc seen{.status = arrival.status,
              .opcode = arrival.is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
              .byte_len = arrival.bytes + (is_datagram ? global_header_bytes : 0)};
  seen.imm_data = arrival.has_immediate ? arrival.immediate : 0;
  seen.src_qp = arrival.source.number;
  seen.slid = spec().is_ethernet() ? 0 : arrival.source.lid;
  seen.wc_flags =
      (arrival.has_immediate ? IBV_WC_WITH_IMM : 0) | (arrival.has_global_header ? IBV_WC_GRH : 0);
  return seen;
}

}  // namespace

QueuePair* QueuePair::find(PairId id) {
  QueuePair* pair = Objects::of_process().pairs[id.index];
  return pair != nullptr && pair->id_ == id ? pair : nullptr;
}

QueuePair::QueuePair(ibv_pd* in_domain, const ibv_qp_init_attr& made_with)
    : ibv_qp_ex{},
      id_{.index = Objects::of_process().pairs.add(*this)},
      attributes_{.cap = made_with.cap},
      signals_all_(made_with.sq_sig_all != 0) {
  qp_base = {
      .context = in_domain->context,
      .qp_context = made_with.qp_context,
      .pd = in_domain,
      .send_cq = made_with.send_cq,
      .recv_cq = made_with.recv_cq,
      .srq = made_with.srq,
      .handle = id_.index,
      .qp_num = static_cast<std::uint32_t>(spec().numbering.number_of(spec().slot, id_.index)),
      .qp_type = made_with.qp_type};
  ++Domain::of(in_domain).users;
  ++CompletionQueue::of(qp_base.send_cq).users;
  ++CompletionQueue::of(qp_base.recv_cq).users;
  if (qp_base.srq != nullptr) ++SharedQueue::of(qp_base.srq).users;
  start_life();
}

QueuePair::~QueuePair() {
  PairSettings gone = settings();
  gone.exists = false;
  stop_in_adapter(gone);

  Objects::of_process().pairs.remove(id_.index);
  forget_completions();
  Context::of(qp_base.context).events.forget(&qp_base);
  --Domain::of(qp_base.pd).users;
  --CompletionQueue::of(qp_base.send_cq).users;
  --CompletionQueue::of(qp_base.recv_cq).users;
  if (qp_base.srq != nullptr) --SharedQueue::of(qp_base.srq).users;
}

void QueuePair::start_life() {
  ++id_.life;
  attributes_ = {.cap = attributes_.cap};
  qp_base.state = IBV_QPS_RESET;
  peer_lid_ = 0;
  is_established_ = false;
  sends_.emplace(*this);
  if (qp_base.srq == nullptr)
    own_receives_.emplace(domain(), attributes_.cap.max_recv_wr, attributes_.cap.max_recv_sge);
  tell_adapter(rank::now(), settings());
}

void QueuePair::forget_completions() {
  CompletionQueue::of(qp_base.send_cq).forget(qp_base.qp_num);
  CompletionQueue::of(qp_base.recv_cq).forget(qp_base.qp_num);
}

ReceiveQueue& QueuePair::receives() {
  return own_receives_ ? *own_receives_ : SharedQueue::of(qp_base.srq).receives;
}

PairSettings QueuePair::settings() const {
  return {.id = id_,
          .is_datagram = is_datagram(),
          .state = attributes_.qp_state,
          .domain = domain(),
          .receive_queue = own_receives_ ? own_receives_->number()
                                         : SharedQueue::of(qp_base.srq).receives.number(),
          .rights = attributes_.qp_access_flags,
          .datagram_key = attributes_.qkey,
          .peer = peer(),
          .first_sent = attributes_.sq_psn,
          .first_expected = attributes_.rq_psn,
          .timeout = attributes_.timeout,
          .retries = attributes_.retry_cnt,
          .not_ready_timer = attributes_.min_rnr_timer,
          .not_ready_retries = attributes_.rnr_retry,
          .partition = is_cabled(attributes_.port_num)
                           ? partition_at(spec(), attributes_.pkey_index)
                           : std::uint16_t{0}};
}

// What the adapter has already accepted lands while the command runs.
void QueuePair::stop_in_adapter(const PairSettings& stopped) const {
  tell_adapter(rank::now(), stopped);
  pay_for_command(std::max(spec().costs.command, 3 * rank::channel().setup.lookahead));
}

int QueuePair::modify(const ibv_qp_attr& wanted, int fields) {
  const bool stops = (fields & IBV_QP_STATE) != 0 &&
                     (wanted.qp_state == IBV_QPS_ERR || wanted.qp_state == IBV_QPS_RESET);
  if (!stops) pay_for_command(spec().costs.command);
  const auto changed = after_change(qp_base.qp_type, attributes_, wanted, fields);
  if (!changed) return EINVAL;
  if ((fields & IBV_QP_AV) != 0) {
    if (const int error = resolve_path(wanted.ah_attr)) return error;
    peer_lid_ = end_of_path(wanted.ah_attr);
  }

  if (stops) {
    PairSettings stopped = settings();
    stopped.state = IBV_QPS_ERR;
    stop_in_adapter(stopped);
  }

  if (!stops) {
    attributes_ = *changed;
    tell_adapter(rank::now(), settings());
  } else if (wanted.qp_state == IBV_QPS_ERR) {
    fail(rank::now());
  } else {
    forget_completions();
    start_life();
  }
  qp_base.state = attributes_.qp_state;
  return 0;
}

int QueuePair::post_receives(ibv_recv_wr* first, ibv_recv_wr** refused) {
  if (!own_receives_ || attributes_.qp_state == IBV_QPS_RESET) {
    *refused = first;
    return outcome_of(EINVAL);
  }
  const int error = own_receives_->post(first, refused);
  if (attributes_.qp_state == IBV_QPS_ERR) flush_receives(rank::now());
  return error;
}

void QueuePair::receive(const Arrival& arrival, ConstBytes data, Picoseconds time) {
  note_packet(time);
  const ReceiveQueue::Receive taken = receives().take();
  if (qp_base.srq != nullptr) SharedQueue::of(qp_base.srq).check_limit(time);

  ibv_wc seen = completion_of(arrival, is_datagram());
  seen.wr_id = taken.id;
  seen.qp_num = qp_base.qp_num;
  const Memory& memory = Memory::of_process();
  if (seen.status == IBV_WC_SUCCESS && !arrival.is_write) {
    // Its memory may have been deregistered since it was posted.
    if (memory.permits(taken.pieces(), receives().domain(), IBV_ACCESS_LOCAL_WRITE)) {
      if (arrival.has_global_header) {
        const ibv_grh header = global_header_of(arrival);
        memory.scatter(std::as_bytes(std::span{&header, 1}), taken.pieces());
      }
      memory.scatter(data, taken.pieces(), is_datagram() ? global_header_bytes : 0);
    } else {
      seen.status = IBV_WC_LOC_PROT_ERR;
    }
  }
  CompletionQueue::of(qp_base.recv_cq).add({seen, time, arrival.from, arrival.is_solicited});
  if (seen.status != IBV_WC_SUCCESS) fail(time);
}

void QueuePair::note_write(const Write& write, Picoseconds time) {
  note_packet(time);
  last_write = {write, time};
}

void QueuePair::note_packet(Picoseconds time) {
  if (attributes_.qp_state == IBV_QPS_RTR && !is_datagram() &&
      !std::exchange(is_established_, true))
    raise(IBV_EVENT_COMM_EST, time);
}

void QueuePair::fail(Picoseconds time) {
  if (attributes_.qp_state == IBV_QPS_ERR) return;
  attributes_.qp_state = attributes_.cur_qp_state = IBV_QPS_ERR;
  tell_adapter(time, settings());
  sends_->flush(time);
  if (own_receives_) return flush_receives(time);
  raise(IBV_EVENT_QP_LAST_WQE_REACHED, time);
}

void QueuePair::flush_receives(Picoseconds time) {
  while (own_receives_->size() > 0) {
    ibv_wc seen{
        .wr_id = own_receives_->take().id, .status = IBV_WC_WR_FLUSH_ERR, .opcode = IBV_WC_RECV};
    seen.qp_num = qp_base.qp_num;
    CompletionQueue::of(qp_base.recv_cq).add({seen, time});
  }
}

void QueuePair::raise(ibv_event_type event, Picoseconds time) {
  Context::of(qp_base.context).events.raise({{.qp = &qp_base}, event}, time);
}

}  // namespace pollab::device::ibverbs
