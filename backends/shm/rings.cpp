#include "pollab/backends/shm/rings.hpp"

#include <algorithm>
#include <cassert>

#include "pollab/job/buffer_memory.hpp"

namespace pollab::shm {

Rings::Rings(const Node& node, const EngineConfig& config, Rank ranks)
    : shape_(config),
      ranks_(ranks),
      cursors_(static_cast<std::size_t>(ranks)),
      doorbells_(node.self().doorbells),
      idle_rings_(idle_ring_count(config) * shape_.stride, {}),
      open_count_(idle_ring_count(config)) {
  for (std::size_t index = 0; index < open_count_; ++index) {
    std::byte* ring = idle_rings_.start() + shape_.offset_of(index);
    // Unwritten, all heads would be the kernel's one page of zeros, and always in the cache.
    reinterpret_cast<Slot*>(ring)->stamp = 0;
    cursors_.emplace_back(ring);
  }
}

void Rings::open(Rank peer, std::byte* memory) {
  if (!from(peer).is_open()) ++open_count_;
  from(peer) = RingCursor{memory};
}

// The memory waits for the same peer, whose stamps will start again from one.
void Rings::close(Rank peer) {
  RingCursor& cursor = from(peer);
  assert(cursor.is_open() && !cursor.has_packet());
  for (std::uint32_t left = shape_.slots; left > 0; --left) {
    cursor.erase_stamp();
    cursor.advance(shape_);
  }
}

std::size_t Rings::scan_doorbells(const PeerSet& members, std::size_t first,
                                  std::size_t count) const {
  using Word [[gnu::may_alias]] = std::uint64_t;
  constexpr Rank per_word = sizeof(Word);
  const std::atomic<std::uint8_t>* bells = doorbells_;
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

std::vector<Rank> Rings::occupied() const {
  std::vector<Rank> peers;
  for (Rank peer = 0; peer < ranks_; ++peer) {
    if (cursors_[static_cast<std::size_t>(peer)].is_open() && probe(peer)) peers.push_back(peer);
  }
  return peers;
}

}  // namespace pollab::shm
