#include "pollab/backends/shm/transport.hpp"

#include <algorithm>

#include "pollab/job/buffer_memory.hpp"

namespace pollab::shm {

Transport::Transport(const launch::FabricSetup& setup, launch::Host& host)
    : host_(host),
      config_(setup.engine),
      rank_(host.rank()),
      ranks_(host.size()),
      crowded_(setup.bootstrap.crowded()),
      senders_sleep_(crowded_ || config_.may_block() ||
                     config_.progress_thread == ProgressThread::interrupt),
      node_(setup.bootstrap, config_, host.events()),
      inbox_(node_.self().inbox),
      rings_(node_, config_, ranks_),
      copies_(node_.self()) {
  host.events().share(node_.self().signals->wake);
  if (config_.fast_path != FastPath::always) return;
  for (const Neighbour& peer : node_.neighbours()) {
    if (peer.rank == rank_) continue;
    open_ring(peer.rank);
    attach_ring(peer.rank, {});
  }
}

PostResult Transport::post_write(Rank peer, const Transfer& transfer) {
  return carry_out(node_[peer], transfer, false);
}

PostResult Transport::post_read(Rank peer, const Transfer& transfer) {
  return carry_out(node_[peer], transfer, true);
}

PostResult Transport::carry_out(Neighbour& peer, const Transfer& transfer, bool reading) {
  launch::Vitals::note(launch::TimeUse::copying);
  const Copy copy{reinterpret_cast<std::uintptr_t>(transfer.local), transfer.remote.address,
                  transfer.bytes, reading};
  // On a crowded machine the helper would take its core from another rank. In an exchange it has a
  // copy of its own to make, and halves would only double the system calls.
  const bool worth_sharing =
      copy.bytes >= SharedCopy::least_bytes && !crowded_ && !transfer.is_part_of_exchange;
  if (worth_sharing && copies_.full()) complete(copies_.finish_oldest());
  const bool is_shared = worth_sharing && copies_.begin(peer, copy, transfer.token);
  if (is_shared && reading) {
    // A poll finishes it. Only a write has to take effect before the next post.
    has_just_read_ = true;
    host_.raise_event();
    return PostResult::posted;
  }
  while (!copies_.empty()) complete(copies_.finish_oldest());
  if (is_shared) return PostResult::posted;
  copy.run(peer.rank, peer.pid);
  complete({.kind = Completion::Kind::transfer_done, .peer = peer.rank, .token = transfer.token});
  return PostResult::posted;
}

void Transport::advance_copies() {
  // What the peer has sent since may begin another read. It may also lie in a ring that nobody
  // polls, so it earns one poll's delay and no more.
  const RingCursor& ring = rings_.from(copies_.latest_peer());
  const bool more_may_follow = std::exchange(has_just_read_, false) &&
                               ((ring.is_open() && ring.has_packet()) || next_cell() != nullptr);
  if (!more_may_follow && own_completions_.empty()) {
    launch::Vitals::note(launch::TimeUse::copying);
    complete(copies_.finish_oldest());
    launch::Vitals::note(launch::TimeUse::polling);
  }
  while (!copies_.empty() && copies_.oldest_is_done()) complete(copies_.finish_oldest());
}

void Transport::accept_invitation(const Cell& invitation) {
  const Neighbour& owner = node_[invitation.source];
  SharedCopy& copy = owner.signals->copies[invitation.header.word];
  pop_cell();
  launch::Vitals::note(launch::TimeUse::copying);
  copy.help(rank_, owner.rank, owner.pid);
  launch::Vitals::note(launch::TimeUse::polling);
}

void Transport::complete(const Completion& completion) {
  own_completions_.push_back(completion);
  host_.raise_event();
}

// Every ring has a fixed place, so its address says nothing new.
void Transport::attach_ring(Rank peer, RemoteAddress /*ring*/) {
  Neighbour& to = node_[peer];
  std::byte* ring = to.rings + rings_.shape().offset_of(node_.index_of(node_.self()));
  if (!crowded_) touch_pages(ring, rings_.shape().bytes());
  to.ring_there = RingCursor{ring};
}

std::optional<RemoteAddress> Transport::open_ring(Rank peer) {
  std::byte* ring = node_.self().rings + rings_.shape().offset_of(node_.index_of(node_[peer]));
  if (!crowded_) touch_pages(ring, rings_.shape().bytes());
  rings_.open(peer, ring);
  return RemoteAddress{.address = reinterpret_cast<std::uintptr_t>(ring), .key = 1};
}

PostResult Transport::refuse(Neighbour& peer) {
  host_.count_receiver_not_ready();
  if (std::find(full_inboxes_.begin(), full_inboxes_.end(), &peer) == full_inboxes_.end())
    full_inboxes_.push_back(&peer);
  peer.wants_room[node_.index_of(node_.self())] = true;
  peer.signals->room_wanted = true;
  // Like a shared receive queue's limit event: what fills the inbox may have woken nobody.
  wake(peer, true);
  // The reader may have emptied it before it could see the request.
  check_for_room();
  return PostResult::queue_full;
}

void Transport::check_for_room() {
  const std::size_t own_index = node_.index_of(node_.self());
  if (std::none_of(full_inboxes_.begin(), full_inboxes_.end(), [own_index](const Neighbour* peer) {
        return peer->inbox.has_drained() || !peer->wants_room[own_index];
      }))
    return;
  // The engine retries all its refused posts, and so lists again the inboxes that are still full.
  full_inboxes_.clear();
  complete({.kind = Completion::Kind::room});
}

void Transport::offer_room() {
  Neighbour& self = node_.self();
  launch::full_fence();
  if (!self.signals->room_wanted || !self.signals->room_wanted.exchange(false)) return;
  for (Neighbour& sender : node_.neighbours()) {
    std::atomic<bool>& wants_room = self.wants_room[node_.index_of(sender)];
    if (wants_room && wants_room.exchange(false)) wake(sender, true);
  }
}

void Transport::wake(Neighbour& peer, bool solicited) {
  if (peer.signals->wake.raise(crowded_, solicited)) peer.knocker.knock(peer.door);
}

Footprint Transport::memory_held(bool with_inbox) const {
  const Footprint parts{.ring_bytes = rings_.open_count() * ring_bytes(config_),
                        .buffer_bytes = with_inbox ? Inbox::bytes(config_) : 0};
  return parts.totalled();
}

}  // namespace pollab::shm
