#include "pollab/simmodels/cluster/stack.hpp"

#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace pollab::sim {
namespace {

/// A multiple of every page size in use.
constexpr std::size_t guard_bytes = 64 << 10;
/// MADV_GUARD_INSTALL, which older C libraries do not name.
constexpr int install_guard = 102;
/// Each protected guard splits a mapping in three, and an MPI program's copies need mappings too.
constexpr std::size_t most_protected_stacks = 12'000;

#ifdef __SANITIZE_ADDRESS__
struct StackBounds {
  const void* bottom = nullptr;
  std::size_t bytes = 0;
};

/// Known from the first switch away from it.
StackBounds original_stack;

void announce_switch_to(StackBounds next) {
  void* fake_stack = nullptr;
  StackBounds left;
  __sanitizer_start_switch_fiber(&fake_stack, next.bottom, next.bytes);
  __sanitizer_finish_switch_fiber(fake_stack, &left.bottom, &left.bytes);
  if (original_stack.bytes == 0) original_stack = left;
}
#endif

}  // namespace

std::size_t Stack::allocation_for(std::size_t usable_bytes) {
  // Beside the guard itself, room to align it and for SimGrid's frames above the first of ours.
  return (usable_bytes / guard_bytes + 4) * guard_bytes;
}

Stack::Stack(std::size_t usable_bytes, std::size_t stack_count)
    : top_(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))) {
  guard_ = ((top_ - usable_bytes) / guard_bytes - 1) * guard_bytes;
  void* guard = reinterpret_cast<void*>(guard_);
  if (madvise(guard, guard_bytes, install_guard) != 0 && stack_count <= most_protected_stacks) {
    mprotect(guard, guard_bytes, PROT_NONE);
  }
}

bool Stack::overflowed_at(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - guard_ < guard_bytes;
}

void Stack::enter() const {
#ifdef __SANITIZE_ADDRESS__
  constexpr std::size_t frames_above_bytes = 4096;
  announce_switch_to({reinterpret_cast<void*>(guard_), top_ + frames_above_bytes - guard_});
#endif
}

void Stack::enter_original() {
#ifdef __SANITIZE_ADDRESS__
  if (original_stack.bytes > 0) announce_switch_to(original_stack);
#endif
}

}  // namespace pollab::sim
