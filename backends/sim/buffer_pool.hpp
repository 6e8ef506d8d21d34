// A count of send or receive buffers, which come back at dates that may lie in the future.
#pragma once

#include <algorithm>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

class BufferPool {
 public:
  explicit BufferPool(std::uint32_t buffers) : free_(buffers) {}

  /// Dates never go back, here or in `give_back`.
  bool try_take(Picoseconds now) {
    // Buffers are counted in batches, which keeps the list short at little cost.
    constexpr std::size_t batch = 8;
    if (free_ == 0 || (returns_.size() >= batch && returns_[returns_.size() / 2] <= now)) {
      const auto pending = std::upper_bound(returns_.begin(), returns_.end(), now);
      free_ += static_cast<std::uint32_t>(pending - returns_.begin());
      returns_.erase(returns_.begin(), pending);
    }
    if (free_ == 0) return false;
    --free_;
    return true;
  }

  void give_back(Picoseconds date) { returns_.push_back(date); }
  /// After a refusal: when a buffer comes back, or `never` if that is not known yet.
  [[nodiscard]] Picoseconds next_return() const { return returns_.empty() ? never : returns_[0]; }

 private:
  std::uint32_t free_;
  std::vector<Picoseconds> returns_;
};

}  // namespace pollab::sim
