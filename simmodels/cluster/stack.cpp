#include "pollab/simmodels/cluster/stack.hpp"

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstdlib>
#include <new>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace pollab::sim {
namespace {

// Boost's `fiber` wraps these, but hides the stack pointer, which prefetching needs.
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

/// A multiple of every page size in use.
constexpr std::size_t guard_bytes = 64 << 10;
/// MADV_GUARD_INSTALL, which older C libraries do not name.
constexpr int install_guard = 102;
/// Each protected guard splits a mapping in three, and an MPI program's copies need mappings too.
constexpr std::size_t most_protected_stacks = 12'000;

/// What a new stack finds at its top.
struct alignas(16) FirstCall {
  Stack::Body body;
  void* argument;
  void** other_side;
};

#ifdef __SANITIZE_ADDRESS__
struct StackBounds {
  const void* bottom = nullptr;
  std::size_t bytes = 0;
};

/// Known from the first switch away from it.
StackBounds event_loop_stack;

void announce_switch_to(StackBounds next) {
  void* fake_stack = nullptr;
  StackBounds left;
  __sanitizer_start_switch_fiber(&fake_stack, next.bottom, next.bytes);
  __sanitizer_finish_switch_fiber(fake_stack, &left.bottom, &left.bytes);
  if (event_loop_stack.bytes == 0) event_loop_stack = left;
}
#endif

void begin_stack(transfer_t from) {
  const FirstCall& call = *static_cast<const FirstCall*>(from.data);
  *call.other_side = from.fctx;
  call.body(call.argument);
  std::abort();
}

}  // namespace

std::size_t StackSpace::allocation_for(std::size_t usable_bytes) {
  return ((usable_bytes + guard_bytes - 1) / guard_bytes + 1) * guard_bytes;
}

StackSpace::StackSpace(std::size_t stack_count, std::size_t usable_bytes)
    : stack_count_(stack_count), allocation_(allocation_for(usable_bytes)) {
  const std::size_t bytes = stack_count * allocation_;
  void* const mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc{};
  // A huge page would give a stack all its memory at once.
  madvise(mapping, bytes, MADV_NOHUGEPAGE);
  next_ = static_cast<std::byte*>(mapping);
}

std::byte* StackSpace::take() {
  if (madvise(next_, guard_bytes, install_guard) != 0 && stack_count_ <= most_protected_stacks) {
    mprotect(next_, guard_bytes, PROT_NONE);
  }
  return std::exchange(next_, next_ + allocation_);
}

void Stack::prepare(StackSpace& space, Body body, void* argument) {
  bottom_ = space.take();
  bytes_ = space.allocation_;
  void* const top =
      new (bottom_ + bytes_ - sizeof(FirstCall)) FirstCall{body, argument, &other_side_};
  other_side_ = make_fcontext(top, bytes_ - guard_bytes - sizeof(FirstCall), begin_stack);
}

void Stack::enter() {
#ifdef __SANITIZE_ADDRESS__
  announce_switch_to({bottom_, bytes_});
#endif
  other_side_ = jump_fcontext(other_side_, bottom_ + bytes_ - sizeof(FirstCall)).fctx;
}

void Stack::leave() {
#ifdef __SANITIZE_ADDRESS__
  announce_switch_to(event_loop_stack);
#endif
  other_side_ = jump_fcontext(other_side_, nullptr).fctx;
}

bool Stack::overflowed_at(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bottom_) <
         guard_bytes;
}

}  // namespace pollab::sim
