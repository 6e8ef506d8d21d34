// A reliable or datagram queue pair.
#pragma once

#include <optional>

#include "pollab/backends/device/libibverbs/batch.hpp"
#include "pollab/backends/device/libibverbs/completion_queue.hpp"
#include "pollab/backends/device/libibverbs/receive_queue.hpp"
#include "pollab/backends/device/libibverbs/send_queue.hpp"

namespace pollab::device::ibverbs {

class QueuePair : public ibv_qp_ex {
 public:
  static QueuePair& of(ibv_qp* pair) {
    return *static_cast<QueuePair*>(reinterpret_cast<ibv_qp_ex*>(pair));
  }
  /// Null if it has been destroyed or reset.
  static QueuePair* find(PairId id);

  /// With the sizes that were granted.
  QueuePair(ibv_pd* in_domain, const ibv_qp_init_attr& made_with);
  QueuePair(const QueuePair&) = delete;
  QueuePair& operator=(const QueuePair&) = delete;
  /// May switch.
  ~QueuePair();

  [[nodiscard]] PairId id() const { return id_; }
  [[nodiscard]] std::uint32_t domain() const { return qp_base.pd->handle; }
  [[nodiscard]] bool is_datagram() const { return qp_base.qp_type == IBV_QPT_UD; }
  [[nodiscard]] bool signals_all() const { return signals_all_; }
  [[nodiscard]] const ibv_qp_attr& attributes() const { return attributes_; }
  [[nodiscard]] PairAddress peer() const { return {peer_lid_, attributes_.dest_qp_num}; }
  [[nodiscard]] SendQueue& sends() { return *sends_; }

  /// As `ibv_modify_qp`. May switch.
  int modify(const ibv_qp_attr& wanted, int fields);
  /// As `ibv_post_recv`.
  int post_receives(ibv_recv_wr* first, ibv_recv_wr** refused);

  /// Whether a landing may still take effect.
  [[nodiscard]] bool is_live() const {
    return attributes_.qp_state == IBV_QPS_RTR || attributes_.qp_state == IBV_QPS_RTS;
  }
  void receive(const Arrival& arrival, ConstBytes data, Picoseconds time);
  void note_write(const Write& write, Picoseconds time);
  /// Enters the error state, and flushes both queues.
  void fail(Picoseconds time);
  void raise(ibv_event_type event, Picoseconds time);

  struct LandedWrite {
    Write write;
    Picoseconds time;
  };
  std::optional<LandedWrite> last_write;
  std::vector<Draft> drafts;

 private:
  [[nodiscard]] PairSettings settings() const;
  [[nodiscard]] ReceiveQueue& receives();
  void start_life();
  void forget_completions();
  void stop_in_adapter(const PairSettings& stopped) const;
  void flush_receives(Picoseconds time);
  void note_packet(Picoseconds time);

  PairId id_;
  ibv_qp_attr attributes_{};
  bool signals_all_;
  std::uint16_t peer_lid_ = 0;
  bool is_established_ = false;
  std::optional<SendQueue> sends_;
  std::optional<ReceiveQueue> own_receives_;  ///< Unless it shares a queue.
};

// For the context's tables of operations.
int post_sends(ibv_qp* pair, ibv_send_wr* first, ibv_send_wr** refused);
int post_receives(ibv_qp* pair, ibv_recv_wr* first, ibv_recv_wr** refused);
ibv_qp* create_extended_pair(ibv_context* context, ibv_qp_init_attr_ex* wanted);

}  // namespace pollab::device::ibverbs
