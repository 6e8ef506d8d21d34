// Verbs-shaped operations between the ranks of one node. The shm fabric is this and a Host; the
// verbs fabric embeds one too, and sends it every call about a peer that it `reaches`.
//
// Calls mean what they do in the Fabric concept. Peers are named by their rank in the job.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pollab/backends/shm/node.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/fabric.hpp"
#include "pollab/launch/host.hpp"

namespace pollab::shm {

class Transport {
 public:
  /// All ranks of the job construct theirs together, even one that is alone on its node.
  Transport(launch::Bootstrap& bootstrap, const EngineConfig& config, launch::Host& host);

  /// True for the ranks of this node, and for idle rings.
  [[nodiscard]] bool reaches(Rank peer) const { return peer >= host_.size() || node_.has(peer); }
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
  void close_ring(Rank peer);
  /// Probes and polls here are not counted: the Host does that.
  [[nodiscard]] bool probe_ring(Rank peer) const { return ring_from(peer).has_packet(); }
  [[nodiscard]] Packet ring_front(Rank peer) const;
  void ring_pop(Rank peer);

  /// A byte for every rank of the job and every idle ring, not zero once rung. It starts on a page,
  /// so a device may register it and let other nodes ring too.
  [[nodiscard]] Bytes doorbells();
  /// A prober's `scan`: of doorbells for any peers, or of rings that this transport reaches.
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const;
  void clear_doorbell(Rank peer) { node_.self().doorbells[peer].exchange(0); }

  bool poll_completions();
  const Completion* completion_front();
  void completion_pop();

  EventTicket arm();
  void raise_event();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  /// Also wakes when `descriptor`, such as a completion channel, can be read. One of the waiting
  /// threads then calls `acknowledge` to empty it, perhaps without the lock, and both wake.
  void wait_event(EventTicket ticket, Picoseconds deadline, int descriptor,
                  const std::function<void()>& acknowledge);

  /// The open rings and the receive queue.
  [[nodiscard]] std::uint64_t buffer_bytes() const;
  [[nodiscard]] std::vector<Rank> occupied_rings() const;

 private:
  [[nodiscard]] const RingCursor& ring_from(Rank peer) const {
    return rings_[static_cast<std::size_t>(peer)];
  }
  [[nodiscard]] std::size_t scan_doorbells(const PeerSet& members, std::size_t first,
                                           std::size_t count) const;

  PostResult carry_out(Neighbour& peer, const Transfer& transfer, bool reading);
  void accept_invitation(const Neighbour& owner);

  /// The next cell that concerns the engine, or null.
  const Cell* next_cell() {
    const Cell* cell = inbox_.front();
    for (; cell != nullptr && cell->kind == Cell::Kind::invitation; cell = inbox_.front())
      accept_invitation(node_[cell->source]);
    return cell;
  }
  void pop_cell() {
    if (!std::exchange(posted_last_, false)) inbox_.take_line();
    inbox_.pop();
    if (senders_sleep_) offer_room();
  }

  PostResult refuse(Neighbour& peer);
  void check_for_room();
  void offer_room();
  void complete(const Completion& completion);

  void notify(Neighbour& peer, bool solicited) {
    if (solicited || crowded_) wake(peer, solicited);
  }
  void wake(Neighbour& peer, bool solicited);
  void watch(EventTicket ticket, Picoseconds deadline, int descriptor,
             const std::function<void()>& acknowledge);
  void count_wake_up(EventTicket ticket);

  launch::Host& host_;
  const EngineConfig& config_;
  const RingShape shape_;
  const bool crowded_;
  /// Whether a rank that found an inbox full may be asleep.
  const bool senders_sleep_;
  Node node_;
  Inbox& inbox_;

  /// By peer, idle ones included.
  std::vector<RingCursor> rings_;
  Mapping idle_rings_;
  std::size_t open_rings_ = 0;

  std::vector<Neighbour*> full_inboxes_;
  /// Those that this rank raises for itself.
  std::deque<Completion> own_completions_;
  Completion lent_;
  std::uint32_t batch_left_ = 0;
  /// Two posts or two reads in a row mark a stream. What speeds that up would slow a ping-pong.
  bool posted_last_ = false;

  std::atomic<EventTicket> counted_ticket_ = 0;
  std::atomic<int> waiting_threads_ = 0;
};

inline PostResult Transport::post_send(Rank peer, const Packet& packet, bool solicited) {
  host_.note(launch::TimeUse::posting);
  Neighbour& to = node_[peer];
  const std::optional<Inbox::Position> position = to.inbox.claim();
  if (!position) return refuse(to);
  if (packet.payload.size() > line_bytes) host_.note(launch::TimeUse::copying);
  to.inbox.publish(*position, Cell::Kind::packet, host_.rank(), packet);
  if (std::exchange(posted_last_, true)) to.inbox.prepare_to_follow(*position);
  notify(to, solicited);
  return PostResult::posted;
}

inline PostResult Transport::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                             bool solicited) {
  host_.note(packet.payload.size() > line_bytes ? launch::TimeUse::copying
                                                : launch::TimeUse::posting);
  Neighbour& to = node_[peer];
  std::optional<Inbox::Position> position;
  if (announce == Announce::completion) {
    position = to.inbox.claim();
    if (!position) return refuse(to);
  }
  to.ring_there.write(packet);
  if (std::exchange(posted_last_, true)) prefetch_to_write(to.ring_there.slot_after_next(shape_));
  to.ring_there.advance(shape_);
  if (announce == Announce::doorbell)
    to.doorbells[host_.rank()].store(1, std::memory_order_release);
  if (position) to.inbox.publish(*position, Cell::Kind::ring_written, host_.rank(), {});
  notify(to, solicited);
  return PostResult::posted;
}

inline Packet Transport::ring_front(Rank peer) const {
  if (!posted_last_ && host_.is_behind()) prefetch_to_read(ring_from(peer).slot_after_next(shape_));
  return ring_from(peer).packet();
}

inline void Transport::ring_pop(Rank peer) {
  RingCursor& ring = rings_[static_cast<std::size_t>(peer)];
  if (!std::exchange(posted_last_, false)) ring.take_line();
  ring.advance(shape_);
}

inline std::size_t Transport::scan(const Segment& segment, std::size_t first,
                                   std::size_t count) const {
  const PeerSet& members = *segment.members;
  if (segment.source == Source::doorbells) return scan_doorbells(members, first, count);
  std::size_t empty = 0;
  while (empty < count && !probe_ring(members[first + empty])) ++empty;
  return empty;
}

inline bool Transport::poll_completions() {
  if (!full_inboxes_.empty()) check_for_room();
  if (own_completions_.empty() && next_cell() == nullptr) return false;
  batch_left_ = config_.completion_batch;
  return true;
}

inline const Completion* Transport::completion_front() {
  if (batch_left_ == 0) return nullptr;
  if (!own_completions_.empty()) {
    lent_ = own_completions_.front();
  } else if (const Cell* cell = next_cell()) {
    if (!posted_last_)
      inbox_.read_ahead(config_.completion_batch - batch_left_ + (host_.is_behind() ? 2 : 0));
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
  --batch_left_;
  if (lent_.kind == Completion::Kind::transfer_done || lent_.kind == Completion::Kind::room)
    return own_completions_.pop_front();
  pop_cell();
}

}  // namespace pollab::shm
