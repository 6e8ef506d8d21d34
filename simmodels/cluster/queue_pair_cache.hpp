// Which queue pairs' state an adapter has at hand: the most recently used.
#pragma once

#include <cstdint>
#include <iterator>
#include <list>
#include <unordered_map>

namespace pollab::sim {

class QueuePairCache {
 public:
  explicit QueuePairCache(std::size_t capacity) : capacity_(capacity) {}

  /// Says whether another pair had to make way for this one, which is then at hand.
  bool evicts_for(std::uint64_t pair) {
    if (const auto place = places_.find(pair); place != places_.end()) {
      recent_first_.splice(recent_first_.begin(), recent_first_, place->second);
      return false;
    }
    const bool is_full = places_.size() == capacity_;
    if (is_full) {
      places_.erase(recent_first_.back());
      recent_first_.splice(recent_first_.begin(), recent_first_, std::prev(recent_first_.end()));
      recent_first_.front() = pair;
    } else {
      recent_first_.push_front(pair);
    }
    places_[pair] = recent_first_.begin();
    return is_full;
  }

 private:
  std::size_t capacity_;
  std::list<std::uint64_t> recent_first_;
  std::unordered_map<std::uint64_t, std::list<std::uint64_t>::iterator> places_;
};

}  // namespace pollab::sim
