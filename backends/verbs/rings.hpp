// The rings that ranks of other nodes write to.
#pragma once

#include <span>
#include <vector>

#include "pollab/backends/verbs/device.hpp"
#include "pollab/backends/verbs/frame.hpp"

namespace pollab::verbs {

class Rings {
 public:
  Rings(const Device& device, const EngineConfig& config, Rank ranks);

  /// Makes a ring for each of `peers`, in one registered region.
  void open(std::span<const Rank> peers);
  /// Keeps the ring's memory, still registered, for `reuse_for`.
  void close(Rank peer);
  /// Gives the peer a ring that has been closed, if there is one.
  bool reuse_for(Rank peer);
  [[nodiscard]] bool is_open(Rank peer) const {
    return peer < std::ssize(heads_) && heads_[peer].slot_end != nullptr;
  }
  [[nodiscard]] RemoteAddress address(Rank peer) const { return addresses_[peer]; }

  /// Whether the next packet has landed whole. If so, it is `front` until the next probe.
  [[nodiscard]] bool probe(Rank peer) {
    const Head& head = heads_[peer];
    return load_tail(head.slot_end).number == head.cursor.number && take_whole(head);
  }
  [[nodiscard]] const Packet& front() const { return front_; }
  void pop(Rank peer);

  [[nodiscard]] std::vector<Rank> occupied() const;
  [[nodiscard]] std::uint64_t pinned_bytes() const;

 private:
  /// All that an empty probe reads, besides the ring.
  struct Head {
    const std::byte* slot_end = nullptr;
    RingCursor cursor;
  };

  [[nodiscard]] std::optional<Packet> read(const Head& head) const;
  bool take_whole(const Head& head);

  const Device& device_;
  RingShape shape_;
  std::size_t opened_ = 0;
  std::vector<Head> heads_;
  std::vector<RemoteAddress> addresses_;
  std::vector<RemoteAddress> closed_;
  std::vector<PinnedMemory> regions_;
  Packet front_;
};

}  // namespace pollab::verbs
