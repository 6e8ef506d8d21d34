// The rank's way to the real kernel. With syscall user dispatch on, every other system call of a
// thread raises SIGSYS instead, whether the C library makes it or a program's own inline code.
#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace pollab::device::rank {

struct SystemCall {
  long number = 0;
  std::array<long, 6> arguments{};

  template <class T>
  [[nodiscard]] T* pointer(std::size_t index) const {
    return reinterpret_cast<T*>(arguments[index]);
  }
  [[nodiscard]] int integer(std::size_t index) const { return static_cast<int>(arguments[index]); }
};

/// Returns a failure as the negated error number, and leaves errno alone.
long to_kernel(const SystemCall& call);

template <class... Arguments>
long to_kernel(long number, Arguments... arguments) {
  return to_kernel({number, {(long)(arguments)...}});
}

/// By a system call, since the cycle counter is trapped.
[[nodiscard]] inline std::chrono::nanoseconds host_time(clockid_t clock) {
  timespec time{};
  to_kernel(SYS_clock_gettime, clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// While this is `open`, the thread's system calls go straight to the kernel.
enum class Gate : char { open, shut };

/// For the calling thread. False if the kernel lacks the means.
[[nodiscard]] bool trap_system_calls(const volatile Gate& gate);
void trap_cycle_counter(bool is_trapped);

// A handler cannot make these two calls on its thread's behalf, since they change the stack. They
// are made once it has returned.
void return_from_signal_afterwards(ucontext_t& context);
void clone_afterwards(ucontext_t& context);

/// As rt_sigaction takes it.
struct SignalAction {
  using Handler = void (*)(int, siginfo_t*, void*);

  Handler handler = nullptr;
  std::uint64_t flags = 0;
  void (*restorer)() = nullptr;
  std::uint64_t mask = 0;
};

/// Returns the action that was there before. The handler may be entered again while it runs.
SignalAction handle_signal(int signal_number, SignalAction::Handler handler);

}  // namespace pollab::device::rank

/// Marks a function that takes the place of the C library's, or of the MPI library's.
#define POLLAB_STAND_IN extern "C" [[gnu::visibility("default")]]
