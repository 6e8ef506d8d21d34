#include "pollab/engine/sent_traffic.hpp"

#include <utility>

namespace pollab {

std::uint8_t SentTraffic::add_block() {
  constexpr std::size_t usual_blocks = 4;
  sent_.reserve(usual_blocks);
  sent_.emplace_back();
  return static_cast<std::uint8_t>(sent_.size());
}

TrafficCells SentTraffic::take() {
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
