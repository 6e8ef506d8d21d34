// The stacks that simulated threads run on, and the switch between one and the event loop's.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pollab::sim {

/// One mapping for a whole job, of which only the pages that are used take memory. It is never
/// unmapped, since the process ends on one of its stacks.
class StackSpace {
 public:
  /// The addresses that each stack takes, with its guard.
  [[nodiscard]] static std::size_t allocation_for(std::size_t usable_bytes);

  /// Throws std::bad_alloc.
  StackSpace(std::size_t stack_count, std::size_t usable_bytes);

 private:
  friend class Stack;

  /// Makes the bottom of the next stack inaccessible: always from Linux 6.13, and before that if
  /// the job leaves enough mappings.
  std::byte* take();

  std::size_t stack_count_;
  std::size_t allocation_;
  std::byte* next_;
};

class Stack {
 public:
  /// It must not return or throw.
  using Body = void (*)(void* argument);

  /// The body starts at the first `enter`.
  void prepare(StackSpace& space, Body body, void* argument);
  /// From the event loop: returns at the next `leave`.
  void enter();
  /// From the body: returns at the next `enter`.
  void leave();

  /// The lowest address in use, while it is not running.
  [[nodiscard]] const void* pointer() const { return other_side_; }
  [[nodiscard]] bool overflowed_at(const void* address) const;

 private:
  /// Where the side that is not running has stopped.
  void* other_side_ = nullptr;
  std::byte* bottom_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace pollab::sim
