#include "pollab/backends/verbs/queue_pairs.hpp"

#include <algorithm>
#include <random>

#include "pollab/backends/verbs/not_ready_timer.hpp"

namespace pollab::verbs {
namespace {

constexpr std::uint32_t largest_sequence_number = 0xffffff;
constexpr std::uint32_t fewest_send_entries = 8;

void modify(ibv_qp* pair, ibv_qp_attr attributes, int fields, const char* call) {
  check(ibv_modify_qp(pair, &attributes, fields | IBV_QP_STATE), call);
}

}  // namespace

PortAddress address_of_port(const Device& device) {
  const PortChoice& choice = device.choice();
  std::random_device random;
  return {.gid = choice.gid.value_or(Gid{}).bytes,
          .lid = choice.port.lid,
          .link_layer = choice.port.link_layer,
          .by_gid = choice.gid.has_value(),
          .mtu = device.port_limits().active_mtu,
          .reads_served = static_cast<std::uint32_t>(std::min(device.limits().max_qp_rd_atom, 16)),
          .nonce = std::uniform_int_distribution{1U, largest_sequence_number}(random)};
}

ibv_ah_attr path_to(const PortAddress& peer, const Device& device, const VerbsConfig& config) {
  ibv_ah_attr path{.dlid = peer.lid,
                   .sl = static_cast<std::uint8_t>(config.service_level),
                   .port_num = device.port()};
  if (const std::optional<Gid>& own_gid = device.choice().gid) {
    path.is_global = 1;
    std::ranges::copy(peer.gid, path.grh.dgid.raw);
    path.grh.sgid_index = static_cast<std::uint8_t>(own_gid->index);
    path.grh.hop_limit = 64;
    path.grh.traffic_class = static_cast<std::uint8_t>(config.traffic_class);
  }
  return path;
}

Owned<ibv_qp> make_datagram_pair(const Device& device, ibv_cq* sends, ibv_cq* receives,
                                 std::uint32_t receive_entries, std::uint32_t key) {
  ibv_qp_init_attr wanted{.send_cq = sends,
                          .recv_cq = receives,
                          .cap = {.max_send_wr = 2,
                                  .max_recv_wr = receive_entries,
                                  .max_send_sge = 1,
                                  .max_recv_sge = 1},
                          .qp_type = IBV_QPT_UD,
                          .sq_sig_all = 1};
  auto pair = own(ibv_create_qp(device.domain(), &wanted), "ibv_create_qp");
  modify(pair.get(),
         {.qp_state = IBV_QPS_INIT,
          .qkey = key,
          .pkey_index = device.pkey_index(),
          .port_num = device.port()},
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, "ibv_modify_qp to INIT");
  modify(pair.get(), {.qp_state = IBV_QPS_RTR}, 0, "ibv_modify_qp to RTR");
  modify(pair.get(), {.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN, "ibv_modify_qp to RTS");
  return pair;
}

PairFactory::PairFactory(const Device& device, const VerbsConfig& config, ibv_cq* sends,
                         ibv_cq* receives, ibv_srq* shared_queue)
    : device_(device),
      config_(config),
      wanted_{.send_cq = sends,
              .recv_cq = receives,
              .srq = shared_queue,
              .cap = {.max_send_wr = std::min<std::uint32_t>(config.send_queue_entries,
                                                             device.limits().max_qp_wr),
                      .max_send_sge = 1},
              .qp_type = IBV_QPT_RC} {
  // No attribute gives the inline limit, and mlx5's max_qp_wr counts 64-byte blocks, of which one
  // request takes several. Only trying tells what fits.
  const auto shrink_to_fit = [this](std::uint32_t& size, std::uint32_t least) {
    while (!Owned<ibv_qp>{try_make()}) {
      if (errno != EINVAL || size == least) throw_failure(errno, "ibv_create_qp");
      size = std::max(size / 2, least);
    }
  };
  shrink_to_fit(wanted_.cap.max_send_wr, fewest_send_entries);
  wanted_.cap.max_inline_data = config.inline_bytes;
  shrink_to_fit(wanted_.cap.max_inline_data, 0);
}

ibv_qp* PairFactory::try_make() const {
  ibv_qp_init_attr granted = wanted_;
  return ibv_create_qp(device_.domain(), &granted);
}

Owned<ibv_qp> PairFactory::make() const {
  auto pair = own(try_make(), "ibv_create_qp");
  modify(pair.get(),
         {.qp_state = IBV_QPS_INIT,
          .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
          .pkey_index = device_.pkey_index(),
          .port_num = device_.port()},
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, "ibv_modify_qp to INIT");
  return pair;
}

void PairFactory::connect(ibv_qp* pair, const PortAddress& own, const PortAddress& peer,
                          std::uint32_t peer_number) const {
  // A receiver that is computing may leave its queue dry for any length of time.
  constexpr std::uint8_t retry_for_ever = 7;
  // Soft-RoCE would take 7 to mean for ever here too.
  constexpr std::uint8_t retries_without_answer = 6;

  modify(pair,
         {.qp_state = IBV_QPS_RTR,
          .path_mtu = std::min(own.mtu, peer.mtu),
          .rq_psn = peer.nonce,
          .dest_qp_num = peer_number,
          .ah_attr = path_to(peer, device_, config_),
          .max_dest_rd_atomic = static_cast<std::uint8_t>(own.reads_served),
          .min_rnr_timer = not_ready_timer_code(config_.retry_delay)},
         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
             IBV_QP_MIN_RNR_TIMER,
         "ibv_modify_qp to RTR");
  const auto reads =
      std::min<std::uint32_t>(peer.reads_served, device_.limits().max_qp_init_rd_atom);
  modify(pair,
         {.qp_state = IBV_QPS_RTS,
          .sq_psn = own.nonce,
          .max_rd_atomic = static_cast<std::uint8_t>(reads),
          .timeout = static_cast<std::uint8_t>(config_.ack_timeout),
          .retry_cnt = retries_without_answer,
          .rnr_retry = retry_for_ever},
         IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
             IBV_QP_RNR_RETRY,
         "ibv_modify_qp to RTS");
}

FrameCheck frame_check_for(ibv_qp* pair, RingFraming framing) {
  const bool ordered = framing == RingFraming::automatic
                           ? ibv_query_qp_data_in_order(pair, IBV_WR_RDMA_WRITE, 0) == 1
                           : framing == RingFraming::flags;
  return ordered ? FrameCheck::flags : FrameCheck::checksum;
}

const char* describe_framing(const VerbsConfig& config) {
  const Device device{config};
  const Owned<ibv_cq> completions = device.make_completion_queue(1, nullptr);
  const Owned<ibv_srq> shared_queue = device.make_shared_queue(1);
  const PairFactory factory{device, config, completions.get(), completions.get(),
                            shared_queue.get()};
  const Owned<ibv_qp> pair = factory.make();
  const PortAddress address = address_of_port(device);
  factory.connect(pair.get(), address, address, pair->qp_num);
  return frame_check_for(pair.get(), config.ring_framing) == FrameCheck::flags
             ? "rings with head and tail flags"
             : "rings with checksums";
}

}  // namespace pollab::verbs
