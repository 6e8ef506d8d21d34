// The peers to which a simulated rank has a queue pair.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "pollab/engine/types.hpp"
#include "pollab/simmodels/cluster/prefetch_queue.hpp"

namespace pollab::sim {

/// Two bits for each peer, in blocks of neighbouring ranks, so that an all-to-all stays small.
class Connections {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  // Each says whether that was news.
  bool connect(Rank peer) {
    const bool is_new = set(block_of(peer).connected, peer);
    size_ += is_new ? 1 : 0;
    return is_new;
  }
  bool note_post(Rank peer) { return set(block_of(peer).posted_to, peer); }

  [[nodiscard]] bool is_connected(Rank peer) { return (block_of(peer).connected & bit(peer)) != 0; }

  void list_working_set(LineList& lines) const {
    constexpr std::size_t few_blocks = 16;
    if (blocks_.size() <= few_blocks) lines.add(blocks_.data(), blocks_.size() * sizeof(Block));
  }

 private:
  static constexpr Rank block_ranks = 32;

  struct Block {
    Rank number = 0;
    std::uint32_t connected = 0;
    std::uint32_t posted_to = 0;
  };

  static std::uint32_t bit(Rank peer) { return std::uint32_t{1} << peer % block_ranks; }
  static bool set(std::uint32_t& bits, Rank peer) {
    return (std::exchange(bits, bits | bit(peer)) & bit(peer)) == 0;
  }
  Block& block_of(Rank peer) {
    const Rank number = peer / block_ranks;
    const auto place = std::ranges::lower_bound(blocks_, number, {}, &Block::number);
    if (place != blocks_.end() && place->number == number) return *place;
    return *blocks_.insert(place, {.number = number});
  }

  std::vector<Block> blocks_;  ///< In order.
  std::size_t size_ = 0;
};

}  // namespace pollab::sim
