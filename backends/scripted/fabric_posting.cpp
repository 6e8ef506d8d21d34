// A post's way through the scripted fabric: accepted by its sender, then received.
#include <cstring>
#include <utility>

#include "pollab/backends/scripted/fabric.hpp"

namespace pollab::scripted {

bool ScriptedFabric::has_room(Rank peer) {
  enter();
  require(peer >= 0 && peer < size_ && peer != rank_, "posts to itself, or to no rank");
  peers_[peer].connected = true;
  if (network_.in_flight({rank_, peer}).size() >= conditions_.send_queue_entries) {
    peers_[peer].room_owed = true;
    return false;
  }
  if (!dice_.percent(conditions_.refusal_percent)) return true;
  network_.post({.kind = Post::Kind::room, .from = rank_, .to = peer});
  return false;
}

void ScriptedFabric::note_delivered(Rank peer) {
  if (std::exchange(peers_[peer].room_owed, false)) {
    network_.post({.kind = Post::Kind::room, .from = rank_, .to = peer});
  }
}

PostResult ScriptedFabric::post_send(Rank peer, const Packet& packet, bool solicited) {
  require(packet.payload.size() <= config_.send_payload_bytes(), "sends too large a packet");
  if (!has_room(peer)) return PostResult::queue_full;
  if (network_.fabric(peer).free_receive_entries_ == 0) ++counters_.receiver_not_ready;
  network_.post({.kind = Post::Kind::send,
                 .from = rank_,
                 .to = peer,
                 .header = packet.header,
                 .payload = {packet.payload.begin(), packet.payload.end()},
                 .solicited = solicited,
                 .completes = true});
  return PostResult::posted;
}

PostResult ScriptedFabric::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                           bool solicited) {
  require(has_ring_to(peer), "writes to a ring that it has not attached");
  require(fits_slot(packet.payload.size(), config_.ring_slot_bytes), "overfills a ring slot");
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

PostResult ScriptedFabric::post_write(Rank peer, const Transfer& transfer) {
  return post_transfer(Post::Kind::write, peer, transfer);
}

PostResult ScriptedFabric::post_read(Rank peer, const Transfer& transfer) {
  return post_transfer(Post::Kind::read, peer, transfer);
}

PostResult ScriptedFabric::post_transfer(Post::Kind kind, Rank peer, const Transfer& transfer) {
  require(transfer.bytes > 0, "posts an empty transfer");
  if (!has_room(peer)) return PostResult::queue_full;
  network_.post({.kind = kind, .from = rank_, .to = peer, .transfer = transfer});
  return PostResult::posted;
}

void ScriptedFabric::attach_ring(Rank peer, RemoteAddress ring) {
  require(network_.fabric(peer).has_ring_from(rank_) &&
              ring.address == static_cast<std::uint64_t>(rank_) &&
              ring.key == static_cast<MemoryKey>(peer) + 1,
          "attaches a ring that was not opened for it");
  peers_[peer].attached = true;
}

void ScriptedFabric::detach_ring(Rank peer) {
  require(peers_[peer].attached, "detaches a ring that it has not attached");
  peers_[peer].attached = false;
}

bool ScriptedFabric::accepts(const Post& post) const {
  return !post.completes || free_receive_entries_ > 0;
}

void ScriptedFabric::receive(Post post) {
  if (conditions_.defects.tamper) conditions_.defects.tamper(post);
  ++arrivals_;
  if (post.completes) --free_receive_entries_;
  if (post.solicited || post.kind >= Post::Kind::transfer_done) {
    ++events_;
    if (std::exchange(armed_, false)) ++counters_.interrupts;
  }

  switch (post.kind) {
    case Post::Kind::ring_write:
      receive_ring_write(std::move(post));
      break;
    case Post::Kind::doorbell:
      peers_[post.from].doorbell = true;
      break;
    case Post::Kind::write:
    case Post::Kind::read:
      move_bytes(post);
      break;
    case Post::Kind::send:
    case Post::Kind::transfer_done:
    case Post::Kind::room:
      completion_queue_.push_back(std::move(post));
      break;
  }
}

void ScriptedFabric::receive_ring_write(Post post) {
  std::list<Post>& ring = peers_[post.from].ring;
  require(has_ring_from(post.from), "has closed a ring with a write still on its way");
  network_.fabric(post.from).require(ring.size() < config_.ring_slots,
                                     "overwrites a ring slot that has not been read");
  if (post.completes) {
    completion_queue_.push_back(
        {.kind = Post::Kind::ring_write, .from = post.from, .to = rank_, .completes = true});
  }
  ring.push_back(std::move(post));
}

// The bytes move as late as they may, which catches a buffer or key that was let go too early.
void ScriptedFabric::move_bytes(const Post& post) {
  const Transfer& transfer = post.transfer;
  network_.fabric(post.from).registrations_.require(
      transfer.local_key, reinterpret_cast<std::uintptr_t>(transfer.local), transfer.bytes);
  network_.fabric(post.to).registrations_.require(transfer.remote.key, transfer.remote.address,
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

}  // namespace pollab::scripted
