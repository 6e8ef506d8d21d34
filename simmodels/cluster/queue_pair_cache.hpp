// Which queue pairs' state an adapter has at hand: the most recently used.
#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>

namespace pollab::sim {

class QueuePairCache {
 public:
  explicit QueuePairCache(std::size_t capacity) : capacity_(capacity) {}

  /// Says whether the pair was at hand. Afterwards it is.
  bool use(std::uint64_t pair) {
    if (const auto place = places_.find(pair); place != places_.end()) {
      recent_first_.splice(recent_first_.begin(), recent_first_, place->second);
      return true;
    }
    if (places_.size() == capacity_) {
      places_.erase(recent_first_.back());
      recent_first_.pop_back();
    }
    recent_first_.push_front(pair);
    places_[pair] = recent_first_.begin();
    return false;
  }

 private:
  std::size_t capacity_;
  std::list<std::uint64_t> recent_first_;
  std::unordered_map<std::uint64_t, std::list<std::uint64_t>::iterator> places_;
};

}  // namespace pollab::sim
