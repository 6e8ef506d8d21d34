#include "pollab/backends/scripted/fiber.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define POLLAB_UNDER_ASAN(statement) statement
#else
#define POLLAB_UNDER_ASAN(statement)
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define POLLAB_UNDER_TSAN(statement) statement
#else
#define POLLAB_UNDER_TSAN(statement)
#endif

namespace pollab::scripted {
namespace {

constexpr std::size_t fiber_guard_bytes = std::size_t{64} << 10;
constexpr std::size_t fiber_stack_bytes = std::size_t{512} << 10;

std::byte* map_guarded_stack() {
  void* mapping = mmap(nullptr, fiber_guard_bytes + fiber_stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping, fiber_guard_bytes, PROT_NONE) != 0) {
    throw std::bad_alloc();
  }
  return static_cast<std::byte*>(mapping);
}

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)), mapping_(map_guarded_stack()) {
  inside_.stack = mapping_ + fiber_guard_bytes;
  inside_.stack_bytes = fiber_stack_bytes;
  POLLAB_UNDER_TSAN(inside_.race_detector_state = __tsan_create_fiber(0));

  getcontext(&inside_.context);
  inside_.context.uc_stack.ss_sp = mapping_ + fiber_guard_bytes;
  inside_.context.uc_stack.ss_size = fiber_stack_bytes;
  // makecontext passes only ints.
  const auto address = reinterpret_cast<std::uint64_t>(this);
  makecontext(&inside_.context, reinterpret_cast<void (*)()>(&enter), 2,
              static_cast<unsigned>(address >> 32), static_cast<unsigned>(address));
}

Fiber::~Fiber() {
  POLLAB_UNDER_TSAN(__tsan_destroy_fiber(inside_.race_detector_state));
  // The last frames never returned, so their red zones are still marked.
  POLLAB_UNDER_ASAN(__asan_unpoison_memory_region(inside_.stack, inside_.stack_bytes));
  munmap(mapping_, fiber_guard_bytes + fiber_stack_bytes);
}

void Fiber::resume() {
  POLLAB_UNDER_TSAN(outside_.race_detector_state = __tsan_get_current_fiber());
  switch_sides(outside_, inside_);
}

void Fiber::suspend() {
  switch_sides(inside_, outside_);
}

void Fiber::enter(unsigned address_high, unsigned address_low) {
  Fiber& fiber = *reinterpret_cast<Fiber*>((std::uint64_t{address_high} << 32) | address_low);
  POLLAB_UNDER_ASAN(
      __sanitizer_finish_switch_fiber(nullptr, &fiber.outside_.stack, &fiber.outside_.stack_bytes));
  fiber.body_();
  fiber.finished_ = true;
  fiber.suspend();
}

// This is swapcontext, which AddressSanitizer intercepts with a warning, in its two halves.
void Fiber::switch_sides(Side& from, Side& to) const {
  POLLAB_UNDER_ASAN(void* fake_stack = nullptr);
  volatile bool has_left = false;
  getcontext(&from.context);
  if (!has_left) {
    has_left = true;
    POLLAB_UNDER_ASAN(__sanitizer_start_switch_fiber(finished_ ? nullptr : &fake_stack, to.stack,
                                                     to.stack_bytes));
    POLLAB_UNDER_TSAN(__tsan_switch_to_fiber(to.race_detector_state, 0));
    setcontext(&to.context);
  }
  POLLAB_UNDER_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &to.stack, &to.stack_bytes));
}

}  // namespace pollab::scripted
