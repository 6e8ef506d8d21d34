#include "pollab/engine/peer.hpp"

#include <algorithm>
#include <utility>

namespace pollab {
namespace {

Peer new_peer(Rank rank, const EngineConfig& config) {
  const bool has_ring = config.fast_path == FastPath::always;
  return {.rank = rank,
          .credits = static_cast<std::uint16_t>(has_ring ? config.ring_slots : 0),
          .has_ring_there = has_ring,
          .may_earn_ring = config.fast_path == FastPath::adaptive};
}

}  // namespace

Peer& PeerTable::find_or_add(Rank rank) {
  for (Peer& peer : std::span{first_peers_}.first(first_peer_count_)) {
    if (peer.rank == rank) return peer;
  }
  if (first_peer_count_ < first_peers_.size()) {
    return first_peers_[first_peer_count_++] = new_peer(rank, config_);
  }
  constexpr auto page_ranks = static_cast<Rank>(std::tuple_size_v<Page>);
  std::unique_ptr<Page>& page = later_peers_[rank / page_ranks];
  if (page == nullptr) page = std::make_unique<Page>();
  Peer& peer = (*page)[static_cast<std::size_t>(rank % page_ranks)];
  if (peer.rank != rank) peer = new_peer(rank, config_);
  return peer;
}

std::vector<Peer*> PeerTable::busiest_first() {
  std::vector<Peer*> peers;
  for (Peer& peer : std::span{first_peers_}.first(first_peer_count_)) peers.push_back(&peer);
  for (const auto& [number, page] : later_peers_) {
    for (Peer& peer : *page) {
      if (peer.rank != any_source) peers.push_back(&peer);
    }
  }
  std::ranges::sort(peers, {}, [](const Peer* peer) {
    return std::pair{-std::int64_t{peer->next_sequence_in}, peer->rank};
  });
  return peers;
}

}  // namespace pollab
