#include "pollab/backends/scripted/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define POLLAB_UNDER_ASAN(statement) statement
#else
#define POLLAB_UNDER_ASAN(statement)
#endif

#ifdef BOOST_USE_UCONTEXT
#include <unistd.h>

// On top of the C library's contexts, these two are all that Boost.Context has outside its headers.
// So a bundle needs no compiled library, and builds for any processor.
namespace boost::context {

std::size_t stack_traits::page_size() noexcept {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

detail::fiber_activation_record*& detail::fiber_activation_record::current() noexcept {
  thread_local fiber_activation_record of_thread;
  thread_local fiber_activation_record* running = &of_thread;
  return running;
}

}  // namespace boost::context
#endif

namespace pollab::scripted {

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)) {
  boost::context::protected_fixedsize_stack stacks{std::size_t{512} << 10};
  const boost::context::stack_context stack = stacks.allocate();
  inside_.stack = static_cast<std::byte*>(stack.sp) - stack.size;
  inside_.stack_bytes = stack.size;
  inside_.context = {std::allocator_arg, boost::context::preallocated{stack.sp, stack.size, stack},
                     stacks,
                     [this](boost::context::fiber&& caller) { return run(std::move(caller)); }};
}

boost::context::fiber Fiber::run(boost::context::fiber&& caller) {
  inside_.return_from(outside_);
  outside_.context = std::move(caller);
  body_();
  finished_ = true;
  inside_.leave_for(outside_);
  return std::move(outside_.context);
}

void Fiber::resume() {
  switch_sides(outside_, inside_);
  // Boost has freed the stack, but its first frames never returned and are still marked.
  POLLAB_UNDER_ASAN(if (finished_)
                        __asan_unpoison_memory_region(inside_.stack, inside_.stack_bytes));
}

void Fiber::suspend() {
  switch_sides(inside_, outside_);
}

void Fiber::switch_sides(Side& from, Side& to) {
  from.leave_for(to);
  to.context = std::move(to.context).resume();
  from.return_from(to);
}

void Fiber::Side::leave_for([[maybe_unused]] const Side& other) {
  POLLAB_UNDER_ASAN(
      __sanitizer_start_switch_fiber(&sanitizer_frames, other.stack, other.stack_bytes));
}

void Fiber::Side::return_from([[maybe_unused]] Side& other) const {
  POLLAB_UNDER_ASAN(
      __sanitizer_finish_switch_fiber(sanitizer_frames, &other.stack, &other.stack_bytes));
}

}  // namespace pollab::scripted
