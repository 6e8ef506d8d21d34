#include "pollab/backends/device/libibverbs/transitions.hpp"

#include <algorithm>
#include <array>

#include "pollab/backends/device/libibverbs/paths.hpp"

namespace pollab::device::ibverbs {
namespace {

struct Transition {
  ibv_qp_type type;
  ibv_qp_state from;
  ibv_qp_state to;
  int required;
  int optional;
};

constexpr int reliable_start = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int datagram_start = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
constexpr int to_receive = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                           IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr int to_send =
    IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC;
constexpr int while_sending = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;

// The adapter has no alternate paths, and cannot drain a send queue.
constexpr std::array<Transition, 10> transitions{{
    {IBV_QPT_RC, IBV_QPS_RESET, IBV_QPS_INIT, reliable_start, 0},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_INIT, 0, reliable_start},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTR, to_receive, IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
    {IBV_QPT_RC, IBV_QPS_RTR, IBV_QPS_RTS, to_send, while_sending},
    {IBV_QPT_RC, IBV_QPS_RTS, IBV_QPS_RTS, 0, while_sending},
    {IBV_QPT_UD, IBV_QPS_RESET, IBV_QPS_INIT, datagram_start, 0},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_INIT, 0, datagram_start},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_RTR, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN, IBV_QP_CUR_STATE | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTS, IBV_QPS_RTS, 0, IBV_QP_CUR_STATE | IBV_QP_QKEY},
}};

bool is_allowed(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to, int fields) {
  if (to == IBV_QPS_RESET) return fields == 0;
  if (to == IBV_QPS_ERR) return fields == 0 && from != IBV_QPS_RESET;
  return std::ranges::any_of(transitions, [&](const Transition& one) {
    return one.type == type && one.from == from && one.to == to &&
           (fields & ~one.optional) == one.required;
  });
}

ibv_qp_attr merged(ibv_qp_attr attributes, const ibv_qp_attr& wanted, int fields) {
  const auto copy = [&](int field, auto ibv_qp_attr::*member) {
    if ((fields & field) != 0) attributes.*member = wanted.*member;
  };
  copy(IBV_QP_STATE, &ibv_qp_attr::qp_state);
  copy(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index);
  copy(IBV_QP_PORT, &ibv_qp_attr::port_num);
  copy(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  copy(IBV_QP_QKEY, &ibv_qp_attr::qkey);
  copy(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  copy(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  copy(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
  copy(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  copy(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  copy(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  copy(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  copy(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  copy(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  copy(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  copy(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);

  // The adapter keeps only as many bits as the wire has.
  attributes.dest_qp_num &= 0xffffff;
  attributes.min_rnr_timer &= 31;
  attributes.timeout &= 31;
  attributes.retry_cnt &= 7;
  attributes.rnr_retry &= 7;
  attributes.cur_qp_state = attributes.qp_state;
  return attributes;
}

bool is_within_limits(const ibv_qp_attr& attributes, int fields) {
  const bool has_bad_mtu = attributes.path_mtu < IBV_MTU_256 ||
                           attributes.path_mtu > IBV_MTU_4096 ||
                           128U << attributes.path_mtu > spec().habits.limits.mtu_bytes;
  if ((fields & IBV_QP_PATH_MTU) != 0 && has_bad_mtu) return false;
  if ((fields & IBV_QP_PORT) != 0 && !has_port(attributes.port_num)) return false;
  return attributes.pkey_index < partition_count(spec()) &&
         std::max(attributes.max_rd_atomic, attributes.max_dest_rd_atomic) <=
             spec().habits.limits.outstanding_reads;
}

}  // namespace

std::optional<ibv_qp_attr> after_change(ibv_qp_type type, const ibv_qp_attr& before,
                                        const ibv_qp_attr& wanted, int fields) {
  const ibv_qp_attr after = merged(before, wanted, fields);
  if (!is_allowed(type, before.qp_state, after.qp_state, fields & ~IBV_QP_STATE) ||
      !is_within_limits(after, fields)) {
    return std::nullopt;
  }
  return after;
}

}  // namespace pollab::device::ibverbs
