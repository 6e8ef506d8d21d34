// The objects that a rank has made of one kind, named by the integers that programs hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {

/// Objects keep their addresses, and slots are reused, so a steady state allocates nothing.
template <class T, int null_handle, int error_code>
class HandleTable {
 public:
  int add(T value) {
    return add_with([&](T& place) { place = std::move(value); });
  }

  /// Lets `fill` make the object in its place. If that throws, nothing is added.
  template <class Fill>
  int add_with(const Fill& fill) {
    if (first_free_ == none) grow();
    int handle = static_cast<int>(first_handle + first_free_);
    Slot& slot = *slots_[first_free_];
    first_free_ = std::exchange(slot.next_free, in_use);
    try {
      fill(slot.value);
    } catch (...) {
      remove_checked(handle);
      throw;
    }
    return handle;
  }

  [[nodiscard]] T* find(int handle) const {
    const std::uint32_t index = index_of(handle);
    if (index >= slots_.size() || slots_[index]->next_free != in_use) return nullptr;
    return &slots_[index]->value;
  }

  /// Throws unless the handle is in use.
  T& at(int handle) const {
    if (T* found = find(handle)) return *found;
    if (handle == null_handle) fail(error_code, "the handle is null");
    fail(error_code, "the handle {:#x} is not in use", static_cast<std::uint32_t>(handle));
  }

  /// Also sets the program's handle to null.
  void remove(int& handle) {
    at(handle);
    remove_checked(handle);
  }
  /// For a handle that `at` has accepted.
  [[gnu::noinline]] void remove_checked(int& handle) {
    const std::uint32_t index = index_of(handle);
    std::destroy_at(&slots_[index]->value);
    std::construct_at(&slots_[index]->value);
    slots_[index]->next_free = std::exchange(first_free_, index);
    handle = null_handle;
    ++removals_;
  }
  /// Removes handles for as long as they are in use and `empty` makes their objects as good as new,
  /// and says how many. `empty` must not use the table.
  template <class Empty>
  std::size_t remove_while(std::span<int> handles, const Empty& empty) {
    const std::span<const std::unique_ptr<Slot>> slots = slots_;
    std::uint32_t first_free = first_free_;
    auto handle = handles.begin();
    for (; handle != handles.end(); ++handle) {
      const std::uint32_t index = index_of(*handle);
      if (index >= slots.size()) break;
      Slot& slot = *slots[index];
      if (slot.next_free != in_use || !empty(slot.value)) break;
      slot.next_free = std::exchange(first_free, index);
      *handle = null_handle;
    }
    first_free_ = first_free;
    const auto count = static_cast<std::size_t>(handle - handles.begin());
    removals_ += count;
    return count;
  }
  /// While this stays the same, so does what each handle in use stands for.
  [[nodiscard]] std::uint64_t removals() const { return removals_; }

  template <class Visit>
  void visit_working_set(const Visit& visit) const {
    constexpr std::size_t most_slots = 16;
    const std::size_t count = std::min(slots_.size(), most_slots);
    visit(this, sizeof *this);
    visit(slots_.data(), count * sizeof(Slot*));
    for (std::size_t index = 0; index < count; ++index) visit(slots_[index].get(), sizeof(Slot));
  }

 private:
  // As in MPICH, the null handle gives the kind, and the two top bits mark a made object.
  static constexpr std::uint32_t first_handle = 0xc0000000U | null_handle;
  static constexpr std::uint32_t capacity = 1U << 26;
  static constexpr std::uint32_t none = capacity;
  static constexpr std::uint32_t in_use = capacity + 1;

  struct Slot {
    T value{};
    std::uint32_t next_free = none;
  };

  static std::uint32_t index_of(int handle) {
    return static_cast<std::uint32_t>(handle) - first_handle;
  }

  [[gnu::noinline]] void grow() {
    if (slots_.size() == capacity) fail(MPI_ERR_NO_MEM, "{} handles are in use", capacity);
    first_free_ = static_cast<std::uint32_t>(slots_.size());
    slots_.push_back(std::make_unique<Slot>());
  }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::uint32_t first_free_ = none;
  std::uint64_t removals_ = 0;
};

}  // namespace pollab::mpi
