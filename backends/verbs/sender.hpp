// Turns the engine's packets and transfers into work requests.
#pragma once

#include <memory>

#include "pollab/backends/verbs/send_queues.hpp"

namespace pollab::verbs {

class Sender {
 public:
  Sender(Rank self, Rank ranks, const Device& device, const EngineConfig& engine,
         SendQueues& queues, Connector& connector);

  // As in the Fabric concept. The first call about a peer waits until it is connected.
  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_transfer(Rank peer, ibv_wr_opcode opcode, const Transfer& transfer);
  PostResult post_atomic(Rank peer, const AtomicTransfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring) { connection(peer).ring = ring; }
  void detach_ring(Rank peer) { connection(peer).cursor = {}; }

  /// Whether there are `transfer_done` or `room` completions.
  bool poll();
  /// Retires what has completed. Throws RunError if a request has failed.
  void reap();
  /// Makes the next `poll` look for failed requests, as a rank must before it sleeps.
  void check_at_next_poll() { polls_until_check_ = 0; }
  [[nodiscard]] const Completion* front() const {
    return notices_.empty() ? nullptr : &notices_.front();
  }
  void pop();
  /// Whether such a completion is still to come.
  [[nodiscard]] bool owes_notice() const { return owes_room_ || transfers_ > 0; }

 private:
  struct LongTransfer {
    ibv_wr_opcode opcode;
    Transfer rest;
  };
  struct Connection {
    SendQueue queue;
    FrameCheck frame_check = FrameCheck::checksum;
    bool has_atomics = false;
    RemoteAddress ring;
    RemoteAddress doorbell;
    RingCursor cursor;
    /// What the send queue had no room for. Nothing may overtake it.
    std::optional<LongTransfer> unposted;
  };

  Connection& connection(Rank peer);
  bool admit(Connection& to, std::uint32_t requests, std::size_t staged_bytes);
  /// Returns whether the last piece has been posted.
  bool post_pieces(Connection& to);
  /// Makes `request` consume a receive at the peer, whose completion names this rank.
  void add_immediate(ibv_send_wr& request, ibv_wr_opcode opcode, bool solicited) const;

  Rank self_;
  RingShape shape_;
  std::size_t longest_request_bytes_;
  SendQueues& queues_;
  Connector& connector_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<Connection*> with_unposted_;

  std::deque<Completion> notices_;
  std::size_t transfers_ = 0;
  bool owes_room_ = false;
  std::uint32_t polls_until_check_ = 0;
};

}  // namespace pollab::verbs
