// The transport between the ranks of one node, on both real backends.
//
// Calls mean what they do in the Fabric concept. Peers are named by their rank in the job.
#pragma once

#include <cassert>
#include <deque>
#include <optional>
#include <vector>

#include "pollab/backends/shm/copy_queue.hpp"
#include "pollab/backends/shm/rings.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/fabric.hpp"
#include "pollab/launch/host.hpp"

namespace pollab::shm {

class Transport {
 public:
  /// All ranks of the job construct theirs together, even one that is alone on its node.
  Transport(const launch::FabricSetup& setup, launch::Host& host);

  /// True for the ranks of this node, and for idle rings.
  [[nodiscard]] bool reaches(Rank peer) const { return peer >= ranks_ || node_.has(peer); }
  [[nodiscard]] bool has_neighbours() const { return node_.size() > 1; }
  /// Whether the kernel lets these processes copy from each other, as transfers need.
  [[nodiscard]] bool single_copy() const { return node_.single_copy(); }

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  /// Transfers ignore their keys.
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring);
  void detach_ring(Rank peer) { node_[peer].ring_there = {}; }
  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer) { rings_.close(peer); }
  void arm() {
    // A half-written cell hides those behind it, whose events have been and gone.
    inbox_.await_claimed();
    has_just_read_ = false;
  }

  // For a poller, which does the counting. A reader that is `behind` expects more packets.
  [[nodiscard]] Rings& rings() { return rings_; }
  [[nodiscard]] Packet ring_front(Rank peer, bool behind);
  void ring_pop(Rank peer);
  bool poll_completions();
  const Completion* completion_front(bool behind);
  void completion_pop();

 protected:
  [[nodiscard]] Footprint memory_held(bool with_inbox) const;

 private:
  PostResult carry_out(Neighbour& peer, const Transfer& transfer, bool reading);
  void advance_copies();
  void accept_invitation(const Cell& invitation);

  /// The next cell that concerns the engine, or null.
  const Cell* next_cell() {
    for (;;) {
      const Cell* cell = inbox_.front();
      if (cell == nullptr || cell->kind != Cell::Kind::invitation) [[likely]]
        return cell;
      accept_invitation(*cell);
    }
  }
  void pop_cell() {
    if (std::exchange(posted_last_, false)) {
      prepare_reply(node_[inbox_.front_source()]);
    } else {
      inbox_.take_line();
    }
    inbox_.pop();
    if (senders_sleep_) offer_room();
  }
  /// In a conversation, the line for the reply travels while the caller gets round to writing it.
  static void prepare_reply(const Neighbour& peer) {
    peer.ring_there.is_open() ? peer.ring_there.prepare_to_write() : peer.inbox.prepare_to_claim();
  }

  PostResult refuse(Neighbour& peer);
  void check_for_room();
  void offer_room();
  void complete(const Completion& completion);

  void notify(Neighbour& peer, bool solicited) {
    if (solicited || crowded_) [[unlikely]]
      wake(peer, solicited);
  }
  void wake(Neighbour& peer, bool solicited);

  launch::Host& host_;
  const EngineConfig& config_;
  const Rank rank_;
  const Rank ranks_;
  const bool crowded_;
  /// Whether a rank that found an inbox full may be asleep.
  const bool senders_sleep_;
  Node node_;
  Inbox inbox_;  ///< The reader's view.
  Rings rings_;
  CopyQueue copies_;

  std::vector<Neighbour*> full_inboxes_;
  /// Those that this rank raises for itself.
  std::deque<Completion> own_completions_;
  Completion lent_;
  std::uint32_t batch_left_ = 0;
  /// Two posts or two reads in a row mark a stream. What speeds that up would slow a ping-pong.
  bool posted_last_ = false;
  /// A shared read has begun since the last poll of completions.
  bool has_just_read_ = false;
};

inline PostResult Transport::post_send(Rank peer, const Packet& packet, bool solicited) {
  launch::Vitals::note(launch::TimeUse::posting);
  Neighbour& to = node_[peer];
  assert(packet.payload.size() <= config_.send_payload_bytes());
  Inbox::Position position = 0;
  if (!to.inbox.claim(position)) return refuse(to);
  if (packet.payload.size() > line_bytes) launch::Vitals::note(launch::TimeUse::copying);
  to.inbox.publish(position, Cell::Kind::packet, rank_, packet);
  if (std::exchange(posted_last_, true)) to.inbox.prepare_to_follow(position);
  notify(to, solicited);
  return PostResult::posted;
}

inline PostResult Transport::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                             bool solicited) {
  launch::Vitals::note(packet.payload.size() > line_bytes ? launch::TimeUse::copying
                                                          : launch::TimeUse::posting);
  Neighbour& to = node_[peer];
  assert(to.ring_there.is_open() && fits_slot(packet.payload.size(), config_.ring_slot_bytes));
  Inbox::Position position = 0;
  if (announce == Announce::completion && !to.inbox.claim(position)) return refuse(to);
  to.ring_there.write(packet);
  if (std::exchange(posted_last_, true))
    prefetch_to_write(to.ring_there.slot_after_next(rings_.shape()));
  to.ring_there.advance(rings_.shape());
  if (announce == Announce::doorbell) to.doorbells[rank_].store(1, std::memory_order_release);
  if (announce == Announce::completion)
    to.inbox.publish(position, Cell::Kind::ring_written, rank_, {});
  notify(to, solicited);
  return PostResult::posted;
}

inline Packet Transport::ring_front(Rank peer, bool behind) {
  const RingCursor& ring = rings_.from(peer);
  if (!posted_last_ && behind) prefetch_to_read(ring.slot_after_next(rings_.shape()));
  return ring.packet();
}

inline void Transport::ring_pop(Rank peer) {
  RingCursor& ring = rings_.from(peer);
  assert(ring.has_packet());
  if (std::exchange(posted_last_, false)) {
    prepare_reply(node_[peer]);
  } else {
    ring.take_line();
  }
  ring.advance(rings_.shape());
}

inline bool Transport::poll_completions() {
  if (!full_inboxes_.empty()) check_for_room();
  if (!copies_.empty()) [[unlikely]]
    advance_copies();
  if (own_completions_.empty() && next_cell() == nullptr) return false;
  batch_left_ = config_.completion_batch;
  return true;
}

inline const Completion* Transport::completion_front(bool behind) {
  if (batch_left_ == 0) [[unlikely]]
    return nullptr;
  if (!own_completions_.empty()) [[unlikely]] {
    lent_ = own_completions_.front();
  } else if (const Cell* cell = next_cell()) [[likely]] {
    if (!posted_last_) inbox_.read_ahead(config_.completion_batch - batch_left_ + (behind ? 2 : 0));
    lent_ = {.kind = cell->kind == Cell::Kind::packet ? Completion::Kind::packet
                                                      : Completion::Kind::ring_written,
             .peer = cell->source,
             .packet = inbox_.front_packet()};
  } else {
    batch_left_ = 0;
    return nullptr;
  }
  return &lent_;
}

inline void Transport::completion_pop() {
  assert(batch_left_ > 0);
  --batch_left_;
  if (lent_.kind == Completion::Kind::transfer_done || lent_.kind == Completion::Kind::room)
    return own_completions_.pop_front();
  pop_cell();
}

}  // namespace pollab::shm
