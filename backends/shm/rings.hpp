// The rings and doorbells that a rank reads in its node's memory, idle ones included.
#pragma once

#include <vector>

#include "pollab/backends/shm/node.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab::shm {

class Rings {
 public:
  Rings(const Node& node, const EngineConfig& config, Rank ranks);

  /// Every ring has a fixed place, which starts at `memory`.
  void open(Rank peer, std::byte* memory);
  void close(Rank peer);
  [[nodiscard]] const RingShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t open_count() const { return open_count_; }

  [[nodiscard]] RingCursor& from(Rank peer) { return cursors_[static_cast<std::size_t>(peer)]; }
  [[nodiscard]] bool probe(Rank peer) const {
    return cursors_[static_cast<std::size_t>(peer)].has_packet();
  }
  /// A prober's `scan`: of doorbells for any peers, or of rings that lie here.
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const {
    const PeerSet& members = *segment.members;
    if (segment.source == Source::doorbells) return scan_doorbells(members, first, count);
    std::size_t empty = 0;
    while (empty < count && !probe(members[first + empty])) ++empty;
    return empty;
  }
  [[nodiscard]] std::vector<Rank> occupied() const;

  /// A byte for every rank of the job, not zero once rung. It starts on a page, so a device may
  /// register it and let other nodes ring too.
  [[nodiscard]] Bytes doorbells() const {
    return {reinterpret_cast<std::byte*>(doorbells_), static_cast<std::size_t>(ranks_)};
  }
  void clear_doorbell(Rank peer) { doorbells_[peer].exchange(0); }

 private:
  [[nodiscard]] std::size_t scan_doorbells(const PeerSet& members, std::size_t first,
                                           std::size_t count) const;

  const RingShape shape_;
  const Rank ranks_;
  std::vector<RingCursor> cursors_;  ///< By peer, and then the idle ones.
  std::atomic<std::uint8_t>* doorbells_;
  Mapping idle_rings_;
  std::size_t open_count_ = 0;
};

}  // namespace pollab::shm
