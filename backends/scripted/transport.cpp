#include "pollab/backends/scripted/transport.hpp"

#include <cstring>
#include <utility>

#include "pollab/job/buffer_memory.hpp"

namespace pollab::scripted {

Transport::Transport(const FabricSetup& setup, Host& host)
    : host_(host),
      rank_(setup.rank),
      size_(setup.spec.ranks),
      config_(setup.spec.engine),
      conditions_(setup.conditions),
      network_(setup.network),
      inbox_{.free_receive_entries = config_.receive_queue_entries},
      registrations_(rank_) {
  network_.join(*this);
}

bool Transport::has_room(Rank peer, bool may_loop_back) {
  host_.enter();
  host_.require(peer >= 0 && peer < size_ && (may_loop_back || peer != rank_),
                "posts to itself, or to no rank");
  peers_[peer].connected = true;
  if (network_.in_flight({rank_, peer}).size() >= conditions_.send_queue_entries) {
    peers_[peer].room_owed = true;
    return false;
  }
  if (!host_.dice().percent(conditions_.refusal_percent)) return true;
  network_.post({.kind = Post::Kind::room, .from = rank_, .to = peer});
  return false;
}

void Transport::note_delivered(Rank peer) {
  if (std::exchange(peers_[peer].room_owed, false)) {
    network_.post({.kind = Post::Kind::room, .from = rank_, .to = peer});
  }
}

PostResult Transport::post_send(Rank peer, const Packet& packet, bool solicited) {
  host_.require(packet.payload.size() <= config_.send_payload_bytes(), "sends too large a packet");
  if (!has_room(peer)) return PostResult::queue_full;
  if (network_.transport(peer).inbox_.free_receive_entries == 0) host_.count_receiver_not_ready();
  network_.post({.kind = Post::Kind::send,
                 .from = rank_,
                 .to = peer,
                 .header = packet.header,
                 .payload = {packet.payload.begin(), packet.payload.end()},
                 .solicited = solicited,
                 .completes = true});
  return PostResult::posted;
}

PostResult Transport::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                      bool solicited) {
  host_.require(has_ring_to(peer), "writes to a ring that it has not attached");
  host_.require(fits_slot(packet.payload.size(), config_.ring_slot_bytes), "overfills a ring slot");
  if (!has_room(peer)) return PostResult::queue_full;

  const bool completes =
      announce == Announce::completion || (solicited && conditions_.solicited_writes_complete);
  // With no completion to name the sender, a rank must not be woken before the doorbell rings.
  const bool doorbell_wakes = solicited && !completes && announce == Announce::doorbell;
  network_.post({.kind = Post::Kind::ring_write,
                 .from = rank_,
                 .to = peer,
                 .header = packet.header,
                 .payload = {packet.payload.begin(), packet.payload.end()},
                 .solicited = solicited && !doorbell_wakes,
                 .completes = completes});
  if (announce == Announce::doorbell) {
    network_.post(
        {.kind = Post::Kind::doorbell, .from = rank_, .to = peer, .solicited = doorbell_wakes});
  }
  return PostResult::posted;
}

PostResult Transport::post_write(Rank peer, const Transfer& transfer) {
  return post_transfer(Post::Kind::write, peer, transfer);
}

PostResult Transport::post_read(Rank peer, const Transfer& transfer) {
  return post_transfer(Post::Kind::read, peer, transfer);
}

PostResult Transport::post_transfer(Post::Kind kind, Rank peer, const Transfer& transfer) {
  host_.require(transfer.bytes > 0, "posts an empty transfer");
  if (!has_room(peer)) return PostResult::queue_full;
  network_.post({.kind = kind, .from = rank_, .to = peer, .transfer = transfer});
  return PostResult::posted;
}

PostResult Transport::post_atomic(Rank peer, const AtomicTransfer& transfer) {
  host_.require(has_atomics() && transfer.remote.address % sizeof(std::uint64_t) == 0,
                "posts an atomic that is not aligned, or that the fabric does not have");
  if (!has_room(peer, true)) return PostResult::queue_full;
  network_.post({.kind = Post::Kind::atomic,
                 .from = rank_,
                 .to = peer,
                 .transfer = {.local = transfer.before,
                              .bytes = sizeof(std::uint64_t),
                              .remote = transfer.remote,
                              .token = transfer.token},
                 .change = transfer.change});
  return PostResult::posted;
}

void Transport::attach_ring(Rank peer, RemoteAddress ring) {
  host_.require(network_.transport(peer).has_ring_from(rank_) &&
                    ring.address == static_cast<std::uint64_t>(rank_) &&
                    ring.key == static_cast<MemoryKey>(peer) + 1,
                "attaches a ring that was not opened for it");
  peers_[peer].attached = true;
}

void Transport::detach_ring(Rank peer) {
  host_.require(peers_[peer].attached, "detaches a ring that it has not attached");
  peers_[peer].attached = false;
}

bool Transport::has_ring_from(Rank peer) {
  if (peer < 0 || peer == rank_ || config_.fast_path == FastPath::off) return false;
  if (peer >= size_) return peer - size_ < static_cast<Rank>(config_.idle_rings);
  return always_rings() || peers_[peer].open;
}

std::optional<RemoteAddress> Transport::open_ring(Rank peer) {
  host_.require(!has_ring_from(peer), "opens a ring twice");
  if (host_.dice().percent(conditions_.ring_failure_percent)) return std::nullopt;
  peers_[peer].open = true;
  return RemoteAddress{static_cast<std::uint64_t>(peer), static_cast<MemoryKey>(rank_) + 1};
}

void Transport::close_ring(Rank peer) {
  host_.require(peers_[peer].open && inbox_.rings[peer].empty() &&
                    !network_.transport(peer).has_ring_to(rank_),
                "closes a ring that is not open, not empty, or still attached by its writer");
  peers_[peer].open = false;
}

MemoryKey Transport::register_memory(ConstBytes memory) {
  const bool fails = ++registration_attempts_ == conditions_.failing_registration ||
                     host_.dice().percent(conditions_.registration_failure_percent);
  return fails ? 0 : registrations_.add(memory);
}

Footprint Transport::footprint() const {
  Footprint footprint;
  std::uint64_t rings =
      idle_ring_count(config_) + initial_ring_count(config_, static_cast<std::uint64_t>(size_ - 1));
  for (const auto& [rank, peer] : peers_) {
    footprint.queue_pairs += peer.connected ? 1 : 0;
    rings += peer.open ? 1 : 0;
  }
  footprint.ring_bytes = rings * ring_bytes(config_);
  footprint.buffer_bytes = config_.receive_queue_entries * config_.send_payload_bytes();
  footprint.registration_bytes = registrations_.most_bytes();
  return footprint.totalled();
}

bool Transport::accepts(const Post& post) const {
  return !post.completes || inbox_.free_receive_entries > 0;
}

void Transport::receive(Post post) {
  if (conditions_.defects.tamper) conditions_.defects.tamper(post);
  ++inbox_.arrivals;
  if (post.completes) --inbox_.free_receive_entries;
  if (post.solicited || post.kind >= Post::Kind::transfer_done) host_.interrupt();

  switch (post.kind) {
    case Post::Kind::ring_write:
      receive_ring_write(std::move(post));
      break;
    case Post::Kind::doorbell:
      inbox_.doorbells.insert(post.from);
      break;
    case Post::Kind::write:
    case Post::Kind::read:
      move_bytes(post);
      break;
    case Post::Kind::atomic:
      update_word(post);
      break;
    case Post::Kind::send:
    case Post::Kind::transfer_done:
    case Post::Kind::room:
      inbox_.completions.push_back(std::move(post));
      break;
  }
}

void Transport::receive_ring_write(Post post) {
  std::list<Post>& ring = inbox_.rings[post.from];
  host_.require(has_ring_from(post.from), "has closed a ring with a write still on its way");
  network_.transport(post.from).host_.require(ring.size() < config_.ring_slots,
                                              "overwrites a ring slot that has not been read");
  if (post.completes) {
    inbox_.completions.push_back(
        {.kind = Post::Kind::ring_write, .from = post.from, .to = rank_, .completes = true});
  }
  ring.push_back(std::move(post));
}

// The bytes move as late as they may, which catches a buffer or key that was let go too early.
void Transport::move_bytes(const Post& post) {
  const Transfer& transfer = post.transfer;
  network_.transport(post.from).registrations_.require(
      transfer.local_key, reinterpret_cast<std::uintptr_t>(transfer.local), transfer.bytes);
  network_.transport(post.to).registrations_.require(transfer.remote.key, transfer.remote.address,
                                                     transfer.bytes);
  auto* remote = reinterpret_cast<std::byte*>(transfer.remote.address);
  if (post.kind == Post::Kind::write) {
    std::memcpy(remote, transfer.local, transfer.bytes);
  } else {
    std::memcpy(transfer.local, remote, transfer.bytes);
  }
  network_.post(
      {.kind = Post::Kind::transfer_done, .from = post.from, .to = post.to, .transfer = transfer});
}

void Transport::update_word(const Post& post) {
  const Transfer& transfer = post.transfer;
  registrations_.require(transfer.remote.key, transfer.remote.address, transfer.bytes);
  auto* word = reinterpret_cast<std::uint64_t*>(transfer.remote.address);
  std::memcpy(transfer.local, word, sizeof *word);
  *word = post.change.applied_to(*word);
  network_.post(
      {.kind = Post::Kind::transfer_done, .from = post.from, .to = post.to, .transfer = transfer});
}

}  // namespace pollab::scripted
