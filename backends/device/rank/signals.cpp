#include "pollab/backends/device/rank/signals.hpp"

#include <sys/time.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <utility>

#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/identity.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/spin_watch.hpp"

namespace pollab::device::rank {
namespace {

constexpr int last_signal = 64;

constexpr std::uint64_t bit_of(int signal_number) {
  return std::uint64_t{1} << (signal_number - 1);
}

constexpr std::uint64_t reserved_signals =
    bit_of(SIGSYS) | bit_of(SIGSEGV) | bit_of(sampling_signal);

constinit std::array<SignalAction, last_signal + 1> programs_actions{};
constinit Picoseconds alarm_due = never;
constinit Picoseconds alarm_interval{0};

/// Returns what was left of the one before.
Picoseconds replace_alarm(Picoseconds delay, Picoseconds interval) {
  const Picoseconds left = alarm_due == never ? Picoseconds{0} : alarm_due - this_thread->clock;
  alarm_due = delay > Picoseconds{0} ? deadline_after(delay) : never;
  alarm_interval = interval;
  // So that the first thread reckons with it.
  if (threads().front() != this_thread) wake(*threads().front());
  end_turn_soon();
  return std::max(left, Picoseconds{0});
}

}  // namespace

void reserve_signal(int signal_number, SignalAction::Handler handler) {
  programs_actions.at(static_cast<std::size_t>(signal_number)) =
      handle_signal(signal_number, handler);
}

void pass_to_program(int signal_number, siginfo_t* cause, void* context) {
  SignalAction& action = programs_actions.at(static_cast<std::size_t>(signal_number));
  const SignalAction::Handler handler = action.handler;
  if ((action.flags & SA_RESETHAND) != 0) action = {};
  if (reinterpret_cast<std::uintptr_t>(handler) > reinterpret_cast<std::uintptr_t>(SIG_IGN)) {
    return handler(signal_number, cause, context);
  }
  const SignalAction fatal;
  to_kernel(SYS_rt_sigaction, signal_number, &fatal, nullptr, sizeof fatal.mask);
  to_kernel(SYS_tkill, to_kernel(SYS_gettid), signal_number);
}

Picoseconds next_alarm(const Thread& thread) {
  return thread.index == 0 ? alarm_due : never;
}

void raise_signals(Thread& self) {
  if (next_alarm(self) <= self.clock) {
    self.pending_signals |= bit_of(SIGALRM);
    alarm_due = alarm_interval > Picoseconds{0} ? self.clock + alarm_interval : never;
  }
  while (self.pending_signals != 0) {
    siginfo_t cause{};
    cause.si_signo = std::countr_zero(self.pending_signals) + 1;
    // The C library cancels a thread only on its own process's word.
    cause.si_code = SI_TKILL;
    cause.si_pid = simulated_process_id();
    self.pending_signals &= ~bit_of(cause.si_signo);
    to_kernel(SYS_rt_tgsigqueueinfo, to_kernel(SYS_getpid), self.kernel_id, cause.si_signo, &cause);
  }
}

void unblock_reserved_signals() {
  to_kernel(SYS_rt_sigprocmask, SIG_UNBLOCK, &reserved_signals, nullptr, sizeof reserved_signals);
}

long set_signal_action(const SystemCall& call) {
  const int signal_number = call.integer(0);
  const auto* wanted = call.pointer<const SignalAction>(1);
  auto* before = call.pointer<SignalAction>(2);
  if (signal_number < 1 || signal_number > last_signal) return -EINVAL;

  SignalAction action = wanted != nullptr ? *wanted : SignalAction{};
  if ((bit_of(signal_number) & reserved_signals) == 0) {
    action.mask &= ~reserved_signals;
    return to_kernel(call.number, signal_number, wanted != nullptr ? &action : nullptr, before,
                     call.arguments[3]);
  }
  SignalAction& kept = programs_actions.at(static_cast<std::size_t>(signal_number));
  if (before != nullptr) *before = kept;
  if (wanted != nullptr) kept = action;
  return 0;
}

// The thread's mask is the one in the context, to which the handler returns.
long set_signal_mask(const SystemCall& call, ucontext_t& context) {
  std::uint64_t before = 0;
  std::memcpy(&before, &context.uc_sigmask, sizeof before);
  if (const auto* given = call.pointer<const std::uint64_t>(1)) {
    const int how = call.integer(0);
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    std::uint64_t mask = how == SIG_BLOCK     ? before | *given
                         : how == SIG_UNBLOCK ? before & ~*given
                                              : *given;
    mask &= ~reserved_signals;
    std::memcpy(&context.uc_sigmask, &mask, sizeof mask);
  }
  if (auto* old = call.pointer<std::uint64_t>(2)) *old = before;
  return 0;
}

long set_signal_stack(const SystemCall& call, ucontext_t& context) {
  const long result = to_kernel(call);
  to_kernel(SYS_sigaltstack, nullptr, &context.uc_stack);
  return result;
}

long signal_thread(Thread& thread, int signal_number) {
  if (signal_number < 0 || signal_number > last_signal) return -EINVAL;
  if (signal_number == 0) return 0;
  thread.pending_signals |= bit_of(signal_number);
  if (&thread != this_thread) wake(thread);
  return 0;
}

long set_alarm(const SystemCall& call) {
  const timespec delay{static_cast<unsigned>(call.arguments[0]), 0};
  return std::chrono::ceil<std::chrono::seconds>(replace_alarm(duration_of(delay), {})).count();
}

long set_interval_timer(const SystemCall& call) {
  const auto* given = call.pointer<const itimerval>(1);
  const itimerval wanted = given != nullptr ? *given : itimerval{};
  const Picoseconds interval_before = alarm_interval;
  const Picoseconds left =
      replace_alarm(duration_of(wanted.it_value), duration_of(wanted.it_interval));
  if (auto* before = call.pointer<itimerval>(2)) {
    *before = {.it_interval = timeval_of(interval_before), .it_value = timeval_of(left)};
  }
  return 0;
}

}  // namespace pollab::device::rank
