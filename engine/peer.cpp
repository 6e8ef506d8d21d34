#include "pollab/engine/peer.hpp"

namespace pollab {

Peer& PeerTable::find_or_add(Rank rank) {
  std::unique_ptr<Peer>& peer = peers_[rank];
  if (peer == nullptr) {
    const bool has_ring = config_.fast_path == FastPath::always;
    peer = std::make_unique<Peer>(
        Peer{.rank = rank,
             .credits = static_cast<std::uint16_t>(has_ring ? config_.ring_slots : 0),
             .has_ring_there = has_ring,
             .may_earn_ring = config_.fast_path == FastPath::adaptive});
  }
  return *peer;
}

}  // namespace pollab
