// What the engine remembers about each rank that it has exchanged a packet with. A job of 4,096
// ranks can have 16 million of these, so every byte counts.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstring>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "pollab/engine/fabric.hpp"
#include "pollab/engine/integer_hash.hpp"
#include "pollab/engine/request.hpp"

namespace pollab {

/// The payload of a request to send, a clear to send or a ring offer.
struct Region {
  RemoteAddress remote;  ///< Its key is zero if the memory is not registered.
  std::uint64_t bytes = 0;

  static Region in(const Packet& packet) {
    Region region;
    std::memcpy(&region, packet.payload.data(), sizeof region);
    return region;
  }
};

/// The size of the message that a packet begins.
[[nodiscard]] inline std::size_t message_bytes(const Packet& packet) {
  return packet.header.kind == PacketKind::eager ? packet.payload.size() : Region::in(packet).bytes;
}

/// Something to post to a peer, which can wait in its backlog.
struct Outgoing {
  /// An `access` is a one-sided one for the adapter, which its request describes.
  enum class Verb : std::uint8_t { packet, write, read, access };

  Verb verb = Verb::packet;
  PacketHeader header;  ///< Its sequence and credits are filled in as it leaves.
  ConstBytes data;      ///< Part of a user's buffer.
  /// A payload in place of `data`, or the far side of a write or read.
  std::optional<Region> region;
  /// The request that moves on when this is posted, if any.
  RequestState* request = nullptr;

  [[nodiscard]] ConstBytes payload() const {
    return region ? std::as_bytes(std::span{&*region, 1}) : data;
  }
  [[nodiscard]] Packet packet() const { return {header, payload()}; }
};

struct Peer {
  Rank rank = any_source;
  /// One sequence spans the ring and send/recv, and restores their order.
  std::uint32_t next_sequence_out = 0;
  std::uint32_t next_sequence_in = 0;
  std::uint32_t parked_packets = 0;  ///< How many arrived ahead of their turn.
  std::uint16_t credits = 0;         ///< Free slots in our ring at the peer.
  std::uint16_t credits_owed = 0;    ///< Slots freed in its ring here, which it has not heard of.
  bool has_ring_there = false;
  bool gave_up_ring = false;
  bool may_earn_ring = false;
  bool stalled = false;  ///< The backlog waits for credits.
  /// Null when nothing waits.
  std::unique_ptr<std::deque<Outgoing>> backlog;
};

/// Peers are made on first use, so an unused pair costs nothing.
class PeerTable {
 public:
  explicit PeerTable(const EngineConfig& config) : config_(config) {}

  Peer& operator[](Rank rank) {
    if (latest_ == nullptr || latest_->rank != rank) [[unlikely]]
      latest_ = &find_or_add(rank);
    return *latest_;
  }

  /// By the packets that have come from them, and then by rank.
  [[nodiscard]] std::vector<Peer*> busiest_first();

  template <class Visit>
  void visit_working_set(Visit visit) const {
    visit(this, sizeof *this - sizeof later_peers_ - sizeof first_peers_ +
                    first_peer_count_ * sizeof(Peer));
  }

 private:
  [[gnu::noinline]] Peer& find_or_add(Rank rank);

  /// Neighbouring ranks, which a rank with many peers is likely to use one after another. A place
  /// that is not in use has no rank.
  using Page = std::array<Peer, 8>;

  const EngineConfig& config_;
  Peer* latest_ = nullptr;
  std::size_t first_peer_count_ = 0;
  /// Most ranks have few peers. Finding one of these follows no pointer, which in a large
  /// simulation would miss the cache.
  std::array<Peer, 16> first_peers_;
  tsl::robin_map<Rank, std::unique_ptr<Page>, IntegerHash> later_peers_;
};

}  // namespace pollab
