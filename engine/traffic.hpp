// Who sends how much to whom. Ranks are folded into blocks, so that the size of the job does not
// matter.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

inline constexpr Rank most_traffic_blocks = 64;

/// The least power of two that makes no more than `most_traffic_blocks` blocks.
[[nodiscard]] constexpr Rank ranks_per_traffic_block(Rank ranks) {
  return static_cast<Rank>(
      std::bit_ceil(static_cast<std::uint32_t>((ranks - 1) / most_traffic_blocks + 1)));
}

/// The messages from one block of ranks to another, as `Counters::messages` counts them.
struct TrafficCell {
  Rank from = 0;
  Rank to = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  friend bool operator==(const TrafficCell&, const TrafficCell&) = default;
};

/// Only the cells that have messages, in order of `from` and then `to`.
using TrafficCells = std::vector<TrafficCell>;

void add_traffic(TrafficCells& sum, std::span<const TrafficCell> more);

}  // namespace pollab
