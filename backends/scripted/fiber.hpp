// A function with a stack of its own, which runs only between `resume` and `suspend`.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>

namespace pollab::scripted {

class Fiber {
 public:
  /// `body` must not throw, and must have returned before the fiber is destroyed.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  void resume();
  /// Called by the body. Control goes back to `resume`'s caller.
  void suspend();
  [[nodiscard]] bool finished() const { return finished_; }

 private:
  /// A place to run, with what the sanitizers need to follow a switch to it.
  struct Side {
    ucontext_t context{};
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* race_detector_state = nullptr;
  };

  static void enter(unsigned address_high, unsigned address_low);
  void switch_sides(Side& from, Side& to) const;

  std::function<void()> body_;
  std::byte* mapping_ = nullptr;
  Side inside_;
  Side outside_;
  bool finished_ = false;
};

}  // namespace pollab::scripted
