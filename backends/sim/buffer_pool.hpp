// A count of send or receive buffers, which come back at dates that may lie in the future.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cassert>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

class BufferPool {
 public:
  explicit BufferPool(std::uint32_t buffers) : free_(buffers) {}

  /// Dates never go back, here or in `give_back`.
  bool try_take(Picoseconds now) {
    if (!returns_.empty() && (free_ == 0 || returns_[returns_.size() / 2] <= now)) {
      // Waiting until half are due keeps the cost of the erasure constant for each.
      const auto pending = std::upper_bound(returns_.begin(), returns_.end(), now);
      free_ += static_cast<std::uint32_t>(pending - returns_.begin());
      returns_.erase(returns_.begin(), pending);
    }
    if (free_ == 0) return false;
    --free_;
    return true;
  }

  void give_back(Picoseconds date) {
    assert(returns_.empty() || returns_.back() <= date);
    returns_.push_back(date);
  }
  /// After a refusal: when a buffer comes back, or `never` if that is not known yet.
  [[nodiscard]] Picoseconds next_return() const { return returns_.empty() ? never : returns_[0]; }

 private:
  std::uint32_t free_;
  boost::container::small_vector<Picoseconds, 8> returns_;
};

}  // namespace pollab::sim
