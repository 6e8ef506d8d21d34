// A scripted rank's end of the network: what it posts, what has reached it, and its memory.
#pragma once

#include <list>
#include <map>
#include <set>

#include "pollab/backends/scripted/host.hpp"
#include "pollab/backends/scripted/registrations.hpp"

namespace pollab::scripted {

/// What has reached a rank. The transport fills it, and the poller empties it.
struct Inbox {
  std::map<Rank, std::list<Post>> rings;
  std::set<Rank> doorbells;
  std::list<Post> completions;
  std::uint32_t free_receive_entries = 0;
  std::uint64_t arrivals = 0;
};

class Transport {
 public:
  Transport(const FabricSetup& setup, Host& host);

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  [[nodiscard]] bool has_atomics() const { return conditions_.has_atomics; }
  PostResult post_atomic(Rank peer, const AtomicTransfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring);
  void detach_ring(Rank peer);
  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer);
  static void arm() {}
  [[nodiscard]] Footprint footprint() const;

  MemoryKey register_memory(ConstBytes memory);
  MemoryKey register_window(Bytes memory) {
    return conditions_.has_windows ? register_memory(memory) : 0;
  }
  void deregister_memory(MemoryKey key) { registrations_.remove(key); }
  [[nodiscard]] bool may_cache(ConstBytes) const { return conditions_.may_cache_registrations; }
  std::optional<AddressRange> take_unmapped() { return registrations_.take_unmapped(); }

  // For the network.
  /// False while the post needs an entry of the receive queue, and none is free.
  [[nodiscard]] bool accepts(const Post& post) const;
  void receive(Post post);
  void note_delivered(Rank peer);

  // For the poller, and for scripts.
  [[nodiscard]] Inbox& inbox() { return inbox_; }
  [[nodiscard]] Registrations& registrations() { return registrations_; }
  [[nodiscard]] bool has_ring_to(Rank peer) { return always_rings() || peers_[peer].attached; }
  [[nodiscard]] bool has_ring_from(Rank peer);

 private:
  struct Peer {
    bool open = false;
    bool attached = false;
    bool connected = false;
    bool room_owed = false;
  };

  [[nodiscard]] bool always_rings() const { return config_.fast_path == FastPath::always; }
  bool has_room(Rank peer, bool may_loop_back = false);
  PostResult post_transfer(Post::Kind kind, Rank peer, const Transfer& transfer);
  void receive_ring_write(Post post);
  void move_bytes(const Post& post);
  void update_word(const Post& post);

  Host& host_;
  Rank rank_;
  Rank size_;
  const EngineConfig& config_;
  const Conditions& conditions_;
  Network& network_;

  std::map<Rank, Peer> peers_;
  Inbox inbox_;
  Registrations registrations_;
  std::uint64_t registration_attempts_ = 0;
};

}  // namespace pollab::scripted
