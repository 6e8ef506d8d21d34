#include "pollab/backends/shm/transport.hpp"

#include <algorithm>

#include "pollab/job/buffer_memory.hpp"

namespace pollab::shm {

Transport::Transport(launch::Bootstrap& bootstrap, const EngineConfig& config, launch::Host& host)
    : host_(host),
      config_(config),
      shape_(config),
      crowded_(bootstrap.crowded()),
      senders_sleep_(crowded_ || config.may_block() ||
                     config.progress_thread == ProgressThread::interrupt),
      node_(bootstrap, config),
      inbox_(node_.self().inbox),
      rings_(static_cast<std::size_t>(host.size())) {
  host.doze_on(node_.self().signals->doze);
  if (config.fast_path == FastPath::off) return;

  idle_rings_ = Mapping{config.idle_rings * shape_.stride, {}};
  for (std::size_t index = 0; index < config.idle_rings; ++index) {
    std::byte* ring = idle_rings_.start() + shape_.offset_of(index);
    // Unwritten, all heads would be the kernel's one page of zeros, and always in the cache.
    reinterpret_cast<Slot*>(ring)->stamp = 0;
    rings_.emplace_back(ring);
    ++open_rings_;
  }
  if (config.fast_path != FastPath::always) return;
  for (const Neighbour& peer : node_.neighbours()) {
    if (peer.rank == host.rank()) continue;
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
  host_.note(launch::TimeUse::copying);
  const Copy copy{reinterpret_cast<std::uintptr_t>(transfer.local), transfer.remote.address,
                  transfer.bytes, reading};
  // On a crowded machine the helper would take its core from another rank.
  const bool worth_sharing = copy.bytes >= SharedCopy::least_bytes && !crowded_;
  if (const auto invitation = worth_sharing ? peer.inbox.claim() : std::nullopt) {
    SharedCopy& shared = node_.self().signals->copy;
    shared.begin(copy, peer.rank);
    peer.inbox.publish(*invitation, Cell::Kind::invitation, host_.rank(), {});
    shared.finish(peer.rank, peer.pid);
  } else {
    copy.run(peer.rank, peer.pid);
  }
  complete({.kind = Completion::Kind::transfer_done, .peer = peer.rank, .token = transfer.token});
  return PostResult::posted;
}

void Transport::accept_invitation(const Neighbour& owner) {
  pop_cell();
  host_.note(launch::TimeUse::copying);
  owner.signals->copy.help(host_.rank(), owner.rank, owner.pid);
  host_.note(launch::TimeUse::polling);
}

void Transport::complete(const Completion& completion) {
  own_completions_.push_back(completion);
  raise_event();
}

// Every ring has a fixed place, so its address says nothing new.
void Transport::attach_ring(Rank peer, RemoteAddress /*ring*/) {
  Neighbour& to = node_[peer];
  std::byte* ring = to.rings + shape_.offset_of(node_.index_of(node_.self()));
  if (!crowded_) touch_pages(ring, shape_.bytes());
  to.ring_there = RingCursor{ring};
}

std::optional<RemoteAddress> Transport::open_ring(Rank peer) {
  std::byte* ring = node_.self().rings + shape_.offset_of(node_.index_of(node_[peer]));
  if (!crowded_) touch_pages(ring, shape_.bytes());
  if (!ring_from(peer).is_open()) ++open_rings_;
  rings_[static_cast<std::size_t>(peer)] = RingCursor{ring};
  return RemoteAddress{.address = reinterpret_cast<std::uintptr_t>(ring), .key = 1};
}

// Its place is fixed, so the memory waits for the same peer. Stamps will start again from one.
void Transport::close_ring(Rank peer) {
  RingCursor& cursor = rings_[static_cast<std::size_t>(peer)];
  for (std::uint32_t left = shape_.slots; left > 0; --left) {
    cursor.erase_stamp();
    cursor.advance(shape_);
  }
}

Bytes Transport::doorbells() {
  return {reinterpret_cast<std::byte*>(node_.self().doorbells),
          static_cast<std::size_t>(host_.size()) + config_.idle_rings};
}

std::size_t Transport::scan_doorbells(const PeerSet& members, std::size_t first,
                                      std::size_t count) const {
  using Word [[gnu::may_alias]] = std::uint64_t;
  constexpr Rank per_word = sizeof(Word);
  const std::atomic<std::uint8_t>* bells = node_.self().doorbells;
  const auto is_rung = [bells](Rank peer) {
    return bells[peer].load(std::memory_order_acquire) != 0;
  };

  const Rank last = members[first + count - 1];
  if (static_cast<std::size_t>((last - members[first]) / per_word) >= count) {
    std::size_t empty = 0;
    while (empty < count && !is_rung(members[first + empty])) ++empty;
    return empty;
  }
  // Members lie close together, so read eight at a time.
  const Rank begin = members[first];
  for (Rank word = begin / per_word * per_word; word <= last; word += per_word) {
    if (__atomic_load_n(reinterpret_cast<const Word*>(bells + word), __ATOMIC_RELAXED) == 0)
        [[likely]]
      continue;
    for (Rank peer = std::max(word, begin); peer < word + per_word && peer <= last; ++peer) {
      if (is_rung(peer) && members.contains(peer)) return members.count_below(peer) - first;
    }
  }
  return count;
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

std::uint64_t Transport::buffer_bytes() const {
  return open_rings_ * ring_bytes(config_) + Inbox::bytes(config_);
}

std::vector<Rank> Transport::occupied_rings() const {
  std::vector<Rank> peers;
  for (Rank peer = 0; peer < host_.size(); ++peer) {
    if (ring_from(peer).is_open() && probe_ring(peer)) peers.push_back(peer);
  }
  return peers;
}

}  // namespace pollab::shm
