// The process's queues, by the numbers that the adapter knows them by.
#pragma once

#include <cstdint>
#include <vector>

namespace pollab::device::ibverbs {

class CompletionQueue;
struct Context;
class QueuePair;
class ReceiveQueue;

/// An index is never used again, so a late landing finds nothing rather than a stranger.
template <class T>
class Table {
 public:
  [[nodiscard]] std::uint32_t next_index() const {
    return static_cast<std::uint32_t>(entries_.size());
  }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  /// Null once it has been removed.
  [[nodiscard]] T* operator[](std::uint32_t index) const { return entries_[index]; }
  [[nodiscard]] const std::vector<T*>& entries() const { return entries_; }

  std::uint32_t add(T& object) {
    ++count_;
    entries_.push_back(&object);
    return next_index() - 1;
  }
  void remove(std::uint32_t index) {
    --count_;
    entries_[index] = nullptr;
  }

 private:
  std::vector<T*> entries_;
  std::uint32_t count_ = 0;
};

struct Objects {
  /// Never destroyed, since programs close their devices in exit handlers.
  static Objects& of_process() {
    static auto& objects = *new Objects;
    return objects;
  }

  std::vector<Context*> contexts;  ///< Those that are open.
  Table<QueuePair> pairs;
  Table<ReceiveQueue> receive_queues;
  Table<CompletionQueue> completion_queues;
};

}  // namespace pollab::device::ibverbs
