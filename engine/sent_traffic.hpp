// A rank's own row of the map of traffic.
#pragma once

#include <array>

#include "pollab/engine/traffic.hpp"

namespace pollab {

/// What one rank has sent.
class SentTraffic {
 public:
  SentTraffic(Rank rank, Rank ranks)
      : shift_(std::countr_zero(static_cast<std::uint32_t>(ranks_per_traffic_block(ranks)))),
        own_block_(rank >> shift_) {}

  void count(Rank peer, std::size_t bytes) {
    std::uint8_t& number = number_of_block_[static_cast<std::size_t>(peer >> shift_)];
    if (number == 0) [[unlikely]]
      number = add_block();
    Sent& sent = sent_[number - 1U];
    ++sent.messages;
    sent.bytes += bytes;
  }
  /// All since the last call.
  [[nodiscard]] TrafficCells take();

  template <class Visit>
  void visit_working_set(Visit visit) const {
    visit(this, sizeof *this);
    visit(sent_.data(), sent_.size() * sizeof(Sent));
  }

 private:
  struct Sent {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  std::uint8_t add_block();

  int shift_;
  Rank own_block_;
  std::vector<Sent> sent_;
  /// Its place in `sent_`, from 1. Most ranks send to few blocks, and the others take no room.
  std::array<std::uint8_t, most_traffic_blocks> number_of_block_{};
};

}  // namespace pollab
