// Sleeping on a word of memory, which other processes may share.
#pragma once

#include <atomic>
#include <cstdint>

#include "pollab/engine/types.hpp"
#include "pollab/launch/simulated_cpu.hpp"

namespace pollab::launch {

/// Sleeps if `word` holds `expected`, for at most `timeout`. It may return early.
void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected,
                Picoseconds timeout = never);
void futex_wake_all(std::atomic<std::uint32_t>& word);

/// Lets the core know that this is a spin loop.
inline void relax_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Keeps earlier stores ahead of later loads.
inline void full_fence() {
#if defined(__SANITIZE_THREAD__)
  // ThreadSanitizer refuses fences, but runs this as one.
  std::atomic<int>{}.exchange(0);
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// Counts events, but only those that somebody has armed for, so that the others cost one load.
/// Zeroed memory is a valid one, and processes may share it.
class EventWord {
 public:
  /// Look again for what you wait for after this, and only then `wait`.
  std::uint32_t arm() { return state_.fetch_or(armed) | armed; }
  [[nodiscard]] bool raised_since(std::uint32_t ticket) const { return state_.load() != ticket; }
  void wait(std::uint32_t ticket, Picoseconds timeout) { futex_wait(state_, ticket, timeout); }

  /// Says whether it was armed. Put a `full_fence` between the news and this call.
  bool raise() {
    std::uint32_t state = state_.load();
    if ((state & armed) == 0 || !state_.compare_exchange_strong(state, state + 1)) return false;
    futex_wake_all(state_);
    return true;
  }

 private:
  static constexpr std::uint32_t armed = 1;
  std::atomic<std::uint32_t> state_ = 0;
};

/// A ticket lock, so that `unlock` hands over to the thread that waits.
class FairLock {
 public:
  /// With `spin` a waiter keeps its core for a few microseconds before it sleeps. `simulated` is
  /// null except on the simulated device, where it does the waiting.
  FairLock(bool spin, const SimulatedCpu* simulated) : spin_(spin), simulated_(simulated) {}

  /// Calls `before_waiting` if the lock is held, once its holder can see that it is `wanted`.
  template <class Callback>
  void lock(Callback before_waiting) {
    const std::uint32_t ticket = next_.fetch_add(1);
    if (serving_.load() == ticket) return;
    before_waiting();
    wait_for_turn(ticket);
  }
  void unlock() {
    serving_.fetch_add(1);
    if (sleepers_.load() != 0) wake_sleepers();
  }
  /// For the holder: whether another thread waits.
  [[nodiscard]] bool wanted() const {
    return next_.load(std::memory_order_relaxed) - serving_.load(std::memory_order_relaxed) > 1;
  }

 private:
  void wait_for_turn(std::uint32_t ticket);
  void wake_sleepers();

  std::atomic<std::uint32_t> next_ = 0;
  std::atomic<std::uint32_t> serving_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
  bool spin_;
  const SimulatedCpu* simulated_;
};

}  // namespace pollab::launch
