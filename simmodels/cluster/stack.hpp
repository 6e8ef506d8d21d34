// The bounds of an actor's stack, which SimGrid allocates but does not disclose.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pollab::sim {

class Stack {
 public:
  /// What to ask SimGrid for, so that `usable_bytes` remain above a guard.
  [[nodiscard]] static std::size_t allocation_for(std::size_t usable_bytes);

  Stack() = default;
  /// Call this first thing on the new stack. It makes the bottom inaccessible: always from Linux
  /// 6.13, and before that if the job's `stack_count` leaves enough mappings.
  Stack(std::size_t usable_bytes, std::size_t stack_count);

  [[nodiscard]] bool overflowed_at(const void* address) const;
  /// Tells AddressSanitizer that this is now the current stack.
  void enter() const;
  /// The same for the process's own stack, on which SimGrid runs the events.
  static void enter_original();

 private:
  std::uintptr_t guard_ = 0;
  std::uintptr_t top_ = 0;
};

}  // namespace pollab::sim
