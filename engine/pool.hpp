// Objects at stable addresses, reused so that the message path does not allocate.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace pollab {

/// If T has a member `token`, that is its index here.
template <class T>
class Pool {
 public:
  /// A reused object is as it was when given back. A new one is made of the arguments.
  template <class... Arguments>
  T& take(Arguments&... arguments) {
    return spare_count_ == 0 ? make(arguments...) : *spare_[--spare_count_];
  }

  void give_back(T& object) { spare_[spare_count_++] = &object; }

  T& operator[](std::uint32_t token) { return *all_.at(token); }
  /// Spare objects included.
  [[nodiscard]] const std::vector<std::unique_ptr<T>>& all() const { return all_; }

  template <class Visit>
  void visit_working_set(Visit visit) const {
    constexpr std::size_t most_objects = 16;
    const std::size_t count = std::min(all_.size(), most_objects);
    visit(this, sizeof *this);
    visit(spare_.data(), count * sizeof(T*));
    for (std::size_t index = 0; index < count; ++index) visit(all_[index].get(), sizeof(T));
  }

 private:
  template <class... Arguments>
  [[gnu::noinline]] T& make(Arguments&... arguments) {
    spare_.push_back(nullptr);
    all_.push_back(std::make_unique<T>(arguments...));
    if constexpr (requires { T::token; })
      all_.back()->token = static_cast<std::uint32_t>(all_.size() - 1);
    return *all_.back();
  }

  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> spare_;  ///< With room for all, so that giving back never allocates.
  std::size_t spare_count_ = 0;
};

}  // namespace pollab
