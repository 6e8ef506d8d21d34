// A count of receive buffers, which come back at dates that may lie in the future.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cassert>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

class BufferPool {
 public:
  explicit BufferPool(std::uint32_t buffers) : free_(buffers) {}

  /// Dates never go back, here or in `give_back`.
  bool try_take(Picoseconds now) {
    if (!returns_.empty() && (free_ == 0 || returns_[returns_.size() / 2].date <= now)) {
      // Waiting until half are due keeps the cost of the erasure constant for each.
      auto pending = returns_.begin();
      for (; pending != returns_.end() && pending->date <= now; ++pending) free_ += pending->count;
      returns_.erase(returns_.begin(), pending);
    }
    if (free_ == 0) return false;
    --free_;
    return true;
  }

  void give_back(Picoseconds date, std::uint32_t count = 1) {
    assert(returns_.empty() || returns_.back().date <= date);
    returns_.push_back({date, count});
  }

 private:
  struct Return {
    Picoseconds date;
    std::uint32_t count;
  };

  std::uint32_t free_;
  boost::container::small_vector<Return, 2> returns_;
};

}  // namespace pollab::sim
