// The buffers of a rank's shared receive queue, refilled as the verbs backend refills them.
#pragma once

#include <algorithm>
#include <utility>

#include "pollab/backends/sim/buffer_pool.hpp"
#include "pollab/job/queue_config.hpp"

namespace pollab::sim {

class ReceiveBuffers {
 public:
  ReceiveBuffers(std::uint32_t entries, std::uint32_t most_entries)
      : batch_(refill_batch(entries)),
        posted_(entries),
        entries_(entries),
        most_entries_(most_entries) {}

  [[nodiscard]] std::uint32_t entries() const { return entries_; }

  bool try_take(Picoseconds now) {
    if (posted_.try_take(now)) return true;
    if (now >= grown_at_) ran_dry_at_ = std::min(ran_dry_at_, now);
    return false;
  }
  /// Says whether that has filled a batch, which `refill` then hands to the adapter.
  bool give_back() { return ++held_back_ == batch_; }
  void refill(Picoseconds date, Picoseconds now) {
    posted_.give_back(date, std::exchange(held_back_, 0), now);
  }

  [[nodiscard]] bool may_grow() const { return entries_ < most_entries_; }
  /// The buffers to add, if it had run dry before that date.
  [[nodiscard]] std::uint32_t growth_due(Picoseconds known_until) const {
    return ran_dry_at_ <= known_until ? receive_queue_growth(entries_, most_entries_) : 0;
  }
  /// Nothing more arrives before the date.
  void grow(std::uint32_t buffers, Picoseconds date) {
    entries_ += buffers;
    posted_.give_back(date, buffers, date);
    grown_at_ = date;
    ran_dry_at_ = never;
  }

 private:
  std::uint32_t batch_;
  std::uint32_t held_back_ = 0;
  BufferPool posted_;
  std::uint32_t entries_;
  std::uint32_t most_entries_;
  Picoseconds grown_at_{0};
  Picoseconds ran_dry_at_ = never;
};

}  // namespace pollab::sim
