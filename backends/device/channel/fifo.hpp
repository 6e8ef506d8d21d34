// A queue that takes no memory until it is used. A job can have a million that never are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace pollab::device {

template <class T>
class Fifo {
 public:
  [[nodiscard]] bool empty() const { return first_ == items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - first_; }
  [[nodiscard]] T& operator[](std::size_t place) { return items_[first_ + place]; }
  [[nodiscard]] T& front() { return items_[first_]; }
  [[nodiscard]] T& back() { return items_.back(); }
  [[nodiscard]] auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(first_); }
  [[nodiscard]] auto end() const { return items_.end(); }

  T& push(T item) { return items_.emplace_back(std::move(item)); }
  T pop() {
    T item = std::move(items_[first_++]);
    if (first_ * 2 >= items_.size()) drop_popped();
    return item;
  }
  /// Returns how many it removed.
  template <class Predicate>
  std::size_t remove_if(Predicate is_unwanted) {
    drop_popped();
    return std::erase_if(items_, is_unwanted);
  }

 private:
  void drop_popped() {
    items_.erase(items_.begin(), begin());
    first_ = 0;
  }

  std::vector<T> items_;
  std::size_t first_ = 0;
};

}  // namespace pollab::device
