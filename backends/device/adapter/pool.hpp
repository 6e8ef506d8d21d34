// Objects that carry data, and that events point to.
#pragma once

#include <deque>
#include <utility>
#include <vector>

namespace pollab::device {

/// `T` has a vector named `data`, whose memory is reused if it is small.
template <class T>
class Pool {
 public:
  T& take() {
    if (spare_.empty()) return all_.emplace_back();
    T& item = *spare_.back();
    spare_.pop_back();
    return item;
  }

  void give_back(T& item) {
    constexpr std::size_t most_kept_bytes = 16 << 10;
    auto data = std::move(item.data);
    item = T{};
    data.clear();
    if (data.capacity() <= most_kept_bytes) item.data = std::move(data);
    spare_.push_back(&item);
  }

 private:
  std::deque<T> all_;
  std::vector<T*> spare_;
};

}  // namespace pollab::device
