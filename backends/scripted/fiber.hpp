// A function with a stack of its own, which runs only between `resume` and `suspend`.
#pragma once

#include <boost/context/fiber.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>
#include <functional>

namespace pollab::scripted {

class Fiber {
 public:
  /// `body` must not throw, and must have returned before the fiber is destroyed.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  void resume();
  /// Called by the body. Control goes back to `resume`'s caller.
  void suspend();
  [[nodiscard]] bool finished() const { return finished_; }

 private:
  /// A place to run. AddressSanitizer has to be told of each switch, which Boost does not do.
  struct Side {
    /// Call these two just before and after a switch from this side to `other`, and back.
    void leave_for(const Side& other);
    void return_from(Side& other) const;

    boost::context::fiber context;  ///< Empty while this side runs.
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* sanitizer_frames = nullptr;
  };

  boost::context::fiber run(boost::context::fiber&& caller);
  static void switch_sides(Side& from, Side& to);

  std::function<void()> body_;
  Side inside_;
  Side outside_;
  bool finished_ = false;
};

}  // namespace pollab::scripted
