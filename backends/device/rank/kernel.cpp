#include "pollab/backends/device/rank/kernel.hpp"

#include <sys/prctl.h>

// The only code whose system calls are never trapped. Unwinders know a signal's frame by the very
// bytes of the restorer, so it has no unwind table. A child of `clone` gets the cycle counter back,
// since the loader of whatever it executes reads that.
asm(R"(
  .pushsection .text
pollab_untrapped_begin:
pollab_system_call:
  .cfi_startproc
  mov 48(%rdi), %r9
  mov 40(%rdi), %r8
  mov 32(%rdi), %r10
  mov 24(%rdi), %rdx
  mov 16(%rdi), %rsi
  mov (%rdi), %rax
  mov 8(%rdi), %rdi
  syscall
  ret
  .cfi_endproc
  nop
__restore_rt:
pollab_restorer:
  movq $15, %rax
  syscall
pollab_clone:
  syscall
  test %rax, %rax
  jnz 1f
  lea -128(%rsp), %rsp
  push %rdi
  push %rsi
  mov $157, %eax  # prctl
  mov $26, %edi   # PR_SET_TSC
  mov $1, %esi    # PR_TSC_ENABLE
  syscall
  pop %rsi
  pop %rdi
  lea 128(%rsp), %rsp
1:
  jmp *pollab_after_clone(%rip)
pollab_untrapped_end:
  .popsection
)");

extern "C" {
#pragma GCC visibility push(hidden)
void pollab_untrapped_begin();
void pollab_untrapped_end();
long pollab_system_call(const pollab::device::rank::SystemCall*);
void pollab_restorer();
void pollab_clone();
[[gnu::used]] greg_t pollab_after_clone;
#pragma GCC visibility pop
}

namespace pollab::device::rank {

long to_kernel(const SystemCall& call) {
  return pollab_system_call(&call);
}

bool trap_system_calls(const volatile Gate& gate) {
  // Older headers lack these.
  constexpr long set_syscall_user_dispatch = 59;
  constexpr long dispatch_on = 1;
  const auto begin = reinterpret_cast<long>(&pollab_untrapped_begin);
  const auto end = reinterpret_cast<long>(&pollab_untrapped_end);
  return to_kernel(SYS_prctl, set_syscall_user_dispatch, dispatch_on, begin, end - begin, &gate) ==
         0;
}

void trap_cycle_counter(bool is_trapped) {
  to_kernel(SYS_prctl, PR_SET_TSC, is_trapped ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

void return_from_signal_afterwards(ucontext_t& context) {
  context.uc_mcontext.gregs[REG_RIP] = reinterpret_cast<greg_t>(&pollab_restorer);
}

void clone_afterwards(ucontext_t& context) {
  pollab_after_clone = context.uc_mcontext.gregs[REG_RIP];
  context.uc_mcontext.gregs[REG_RIP] = reinterpret_cast<greg_t>(&pollab_clone);
}

SignalAction handle_signal(int signal_number, SignalAction::Handler handler) {
  constexpr std::uint64_t has_restorer = 0x04000000;
  const SignalAction action{handler, SA_SIGINFO | SA_RESTART | SA_NODEFER | has_restorer,
                            pollab_restorer};
  SignalAction before;
  to_kernel(SYS_rt_sigaction, signal_number, &action, &before, sizeof action.mask);
  return before;
}

}  // namespace pollab::device::rank
