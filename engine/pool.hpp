// Objects at stable addresses, reused so that the message path does not allocate.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace pollab {

/// T has a member `token`, which is its index here.
template <class T>
class Pool {
 public:
  /// A reused object is as it was when given back.
  T& take() {
    if (spare_.empty()) {
      all_.push_back(std::make_unique<T>());
      all_.back()->token = static_cast<std::uint32_t>(all_.size() - 1);
      return *all_.back();
    }
    T& reused = *spare_.back();
    spare_.pop_back();
    return reused;
  }

  void give_back(T& object) { spare_.push_back(&object); }

  T& operator[](std::uint32_t token) { return *all_.at(token); }
  /// Spare objects included.
  [[nodiscard]] const std::vector<std::unique_ptr<T>>& all() const { return all_; }

 private:
  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> spare_;
};

}  // namespace pollab
