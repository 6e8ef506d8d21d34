#include "pollab/backends/verbs/queue_pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <thread>

#include "pollab/backends/verbs/not_ready_timer.hpp"

namespace pollab::verbs {
namespace {

constexpr std::uint32_t largest_sequence_number = 0xffffff;
constexpr std::uint32_t fewest_send_entries = 8;
// A receiver that is computing may leave its queue dry for any length of time.
constexpr std::uint8_t retry_for_ever = 7;
// Soft-RoCE would take 7 to mean for ever here too.
constexpr std::uint8_t retries_without_answer = 6;

/// On RoCE, a call that names a peer has the kernel find its Ethernet address, and that gives up
/// after a second. A job that is starting can easily keep it waiting longer.
template <class Call>
void check_patiently(const char* name, Call call) {
  constexpr int most_tries = 20;
  for (int tries = 1;; ++tries) {
    const int status = call();
    if ((status < 0 ? errno : status) != ETIMEDOUT || tries == most_tries)
      return check(status, name);
    std::this_thread::sleep_for(std::chrono::milliseconds{10} * tries);
  }
}

void modify(ibv_qp* pair, ibv_qp_attr attributes, int fields, const char* call) {
  check_patiently(call, [&] { return ibv_modify_qp(pair, &attributes, fields | IBV_QP_STATE); });
}

/// Null on failure. `attributes` comes back with the sizes that were granted.
Owned<ibv_qp> try_make_pair(const Device& device, ibv_qp_init_attr& attributes) {
  errno = 0;
  return Owned<ibv_qp>{ibv_create_qp(device.domain(), &attributes)};
}

Owned<ibv_qp> make_pair(const Device& device, ibv_qp_init_attr wanted) {
  return own(try_make_pair(device, wanted).release(), "ibv_create_qp");
}

Addressing addressing_of(const PortChoice& choice) {
  if (!choice.gid) return Addressing::lid;
  if (!choice.gid->roce_v2) return Addressing::gid;
  return choice.gid->is_ipv4() ? Addressing::ipv4 : Addressing::ipv6;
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

}  // namespace

PortAddress address_of_port(const Device& device) {
  const PortChoice& choice = device.choice();
  std::random_device random;
  return {.gid = choice.gid.value_or(Gid{}).bytes,
          .lid = choice.port.lid,
          .link_layer = choice.port.link_layer,
          .addressing = addressing_of(choice),
          .partition_key = device.partition_key(),
          .has_atomics = device.has_atomics(),
          .mtu = device.port_limits().active_mtu,
          .reads_served = static_cast<std::uint32_t>(std::min(device.limits().max_qp_rd_atom, 16)),
          .nonce = std::uniform_int_distribution{1U, largest_sequence_number}(random)};
}

Owned<ibv_ah> make_path(const PortAddress& peer, const Device& device, const VerbsConfig& config) {
  ibv_ah_attr attributes = path_to(peer, device, config);
  Owned<ibv_ah> path;
  check_patiently("ibv_create_ah", [&] {
    errno = 0;
    path.reset(ibv_create_ah(device.domain(), &attributes));
    return path ? 0 : -1;
  });
  return path;
}

std::chrono::milliseconds time_of_retries(const VerbsConfig& config) {
  constexpr std::chrono::nanoseconds unit{4096};
  return std::chrono::ceil<std::chrono::milliseconds>(retries_without_answer * unit *
                                                      (std::int64_t{1} << config.ack_timeout));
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
  auto pair = make_pair(device, wanted);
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
                         ReceiveSide receives)
    : device_(device),
      config_(config),
      wanted_{.send_cq = sends,
              .recv_cq = receives.completions,
              .srq = receives.shared_queue,
              .cap = {.max_send_wr = std::min<std::uint32_t>(config.send_queue_entries,
                                                             device.limits().max_qp_wr),
                      .max_recv_wr = receives.own_entries,
                      .max_send_sge = 1,
                      .max_recv_sge = receives.own_entries > 0 ? 1U : 0U},
              .qp_type = IBV_QPT_RC},
      fill_(std::move(receives.fill)) {
  shrink_to_fit(&ibv_qp_cap::max_send_wr, fewest_send_entries);
  wanted_.cap.max_inline_data = config.inline_bytes;
  shrink_to_fit(&ibv_qp_cap::max_inline_data, 0);
}

// No attribute gives the inline limit, and mlx5's max_qp_wr counts 64-byte blocks, of which one
// request takes several. Only trying tells what fits. Providers refuse with any errno or none, and
// hfi1 does not refuse at all, but grants less.
void PairFactory::shrink_to_fit(std::uint32_t ibv_qp_cap::*size, std::uint32_t least) {
  const auto granted = [&](std::uint32_t asked) -> std::optional<std::uint32_t> {
    ibv_qp_init_attr trial = wanted_;
    trial.cap.*size = asked;
    if (!try_make_pair(device_, trial)) return std::nullopt;
    return std::min(asked, trial.cap.*size);
  };
  std::uint32_t refused = wanted_.cap.*size;
  std::optional<std::uint32_t> best = granted(refused);
  if (!best) {
    best = granted(least);
    if (!best) throw_failure(errno, "ibv_create_qp");
    // The first wish is tried again, in case it was refused for another reason than its size.
    ++refused;
    for (std::uint32_t accepted = least; refused - accepted > 1;) {
      const std::uint32_t middle = accepted + (refused - accepted) / 2;
      const std::optional<std::uint32_t> answer = granted(middle);
      (answer ? accepted : refused) = middle;
      if (answer) best = answer;
    }
  }
  wanted_.cap.*size = *best;
}

std::vector<std::string> PairFactory::shortfalls() const {
  const std::string& name = device_.choice().port.device;
  std::vector<std::string> lines;
  if (inline_bytes() < config_.inline_bytes)
    lines.push_back(fmt::format("{} cuts verbs.inline_bytes to {}.", name, inline_bytes()));
  if (send_entries() < config_.send_queue_entries)
    lines.push_back(fmt::format("{} cuts verbs.send_queue_entries to {}.", name, send_entries()));
  if (wanted_.srq == nullptr) {
    lines.push_back(fmt::format(
        "{} has no shared receive queue, so each peer has a part of engine.receive_queue_entries, "
        "and receiver_not_ready is not counted.",
        name));
  }
  return lines;
}

Owned<ibv_qp> PairFactory::make() const {
  auto pair = make_pair(device_, wanted_);
  modify(pair.get(),
         {.qp_state = IBV_QPS_INIT,
          .qp_access_flags = device_.remote_rights(),
          .pkey_index = device_.pkey_index(),
          .port_num = device_.port()},
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, "ibv_modify_qp to INIT");
  if (fill_) fill_(pair.get());
  return pair;
}

void PairFactory::connect(ibv_qp* pair, const PortAddress& own, const PortAddress& peer,
                          std::uint32_t peer_number) const {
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

Trial try_connection(const Device& device, const VerbsConfig& config) {
  const Owned<ibv_cq> completions = device.make_completion_queue(1, nullptr);
  const Owned<ibv_srq> shared_queue = device.make_shared_queue(1);
  const PairFactory factory{device,
                            config,
                            completions.get(),
                            {completions.get(), shared_queue.get(), shared_queue ? 0U : 1U, {}}};
  const Owned<ibv_qp> pair = factory.make();
  const PortAddress address = address_of_port(device);
  factory.connect(pair.get(), address, address, pair->qp_num);
  const bool has_flags = frame_check_for(pair.get(), config.ring_framing) == FrameCheck::flags;
  return {has_flags ? "rings with head and tail flags" : "rings with checksums",
          factory.shortfalls()};
}

}  // namespace pollab::verbs
