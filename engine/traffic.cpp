#include "pollab/engine/traffic.hpp"

#include <algorithm>
#include <utility>

namespace pollab {

void add_traffic(TrafficCells& sum, std::span<const TrafficCell> more) {
  const auto place_of = [](const TrafficCell& cell) { return std::pair{cell.from, cell.to}; };
  for (const TrafficCell& cell : more) {
    const auto place = std::ranges::lower_bound(sum, place_of(cell), {}, place_of);
    if (place == sum.end() || place_of(*place) != place_of(cell)) {
      sum.insert(place, cell);
    } else {
      place->messages += cell.messages;
      place->bytes += cell.bytes;
    }
  }
}

std::uint8_t TrafficCounter::add_block() {
  constexpr std::size_t usual_blocks = 4;
  sent_.reserve(usual_blocks);
  sent_.emplace_back();
  return static_cast<std::uint8_t>(sent_.size());
}

TrafficCells TrafficCounter::take() {
  TrafficCells cells;
  for (std::size_t block = 0; block < number_of_block_.size(); ++block) {
    if (number_of_block_[block] == 0) continue;
    const Sent sent = std::exchange(sent_[number_of_block_[block] - 1U], {});
    if (sent.messages > 0)
      cells.push_back({own_block_, static_cast<Rank>(block), sent.messages, sent.bytes});
  }
  return cells;
}

}  // namespace pollab
