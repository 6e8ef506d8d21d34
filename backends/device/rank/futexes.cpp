#include "pollab/backends/device/rank/futexes.hpp"

#include <linux/futex.h>
#include <pthread.h>

#include <cerrno>

#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/next_definition.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {
namespace {

long wait_on_futex(const SystemCall& call, std::uint32_t bits, Picoseconds deadline) {
  const auto* word = call.pointer<const std::uint32_t>(0);
  const auto expected = static_cast<std::uint32_t>(call.arguments[2]);
  if (*word != expected) return -EAGAIN;
  Thread& self = *this_thread;
  if (deadline <= self.clock) return -ETIMEDOUT;
  sleep_in({.futex = word, .futex_value = expected, .futex_bits = bits}, deadline);
  if (has_signal(self)) return -EINTR;
  return *word == expected && self.clock >= deadline ? -ETIMEDOUT : 0;
}

long wake_from_futex(const SystemCall& call, std::uint32_t bits) {
  long woken = 0;
  for (Thread* thread : threads()) {
    if (woken == call.integer(2)) break;
    const Wait& wait = thread->wait;
    if (wait.futex != call.pointer<const std::uint32_t>(0) || (wait.futex_bits & bits) == 0)
      continue;
    wake(*thread);
    ++woken;
  }
  // Threads outside the simulation wait in the kernel.
  return woken > 0 ? woken : to_kernel(call);
}

}  // namespace

std::optional<long> use_futex(const SystemCall& call) {
  const auto* timeout = call.pointer<const timespec>(3);
  const auto bits = static_cast<std::uint32_t>(call.arguments[5]);
  const clockid_t clock =
      (call.integer(1) & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (call.integer(1) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return wait_on_futex(call, FUTEX_BITSET_MATCH_ANY,
                           timeout != nullptr ? deadline_after(duration_of(*timeout)) : never);
    case FUTEX_WAIT_BITSET:
      return wait_on_futex(call, bits, timeout != nullptr ? deadline_at(clock, *timeout) : never);
    case FUTEX_WAKE:
      return wake_from_futex(call, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
      return wake_from_futex(call, bits);
    default:
      return std::nullopt;
  }
}

}  // namespace pollab::device::rank

/// The watch on spins would find this one too, but only after milliseconds.
POLLAB_STAND_IN int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  using namespace pollab::device::rank;
  if (!is_simulated()) return POLLAB_NEXT_DEFINITION(pthread_spin_lock)(lock);
  if (pthread_spin_trylock(lock) == 0) return 0;
  const Call call;
  while (pthread_spin_trylock(lock) != 0) spin();
  return 0;
}
