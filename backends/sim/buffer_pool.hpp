// A count of receive buffers, which come back at dates that may lie in the future.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cassert>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

class BufferPool {
 public:
  explicit BufferPool(std::uint32_t buffers) : free_(buffers) {}

  /// `now` is the event loop's time, here and below. Neither it nor the dates ever go back.
  bool try_take(Picoseconds now) {
    if (free_ == 0) [[unlikely]] {
      take_back_due(now);
      if (free_ == 0) return false;
    }
    --free_;
    return true;
  }

  void give_back(Picoseconds date, std::uint32_t count, Picoseconds now) {
    assert(returns_.empty() || returns_.back().date <= date);
    // Waiting until half are due keeps the cost of the erasure constant for each.
    if (!returns_.empty() && returns_[returns_.size() / 2].date <= now) take_back_due(now);
    returns_.push_back({date, count});
  }

 private:
  struct Return {
    Picoseconds date;
    std::uint32_t count;
  };

  [[gnu::noinline]] void take_back_due(Picoseconds now) {
    auto pending = returns_.begin();
    for (; pending != returns_.end() && pending->date <= now; ++pending) free_ += pending->count;
    returns_.erase(returns_.begin(), pending);
  }

  std::uint32_t free_;
  boost::container::small_vector<Return, 2> returns_;
};

}  // namespace pollab::sim
