// Sleeping on a word of memory, which other processes may share.
#pragma once

#include <atomic>
#include <cstdint>

#include "pollab/engine/types.hpp"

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

/// A ticket lock, so that `unlock` hands over to the thread that waits.
class FairLock {
 public:
  /// With `spin` a waiter keeps its core for a few microseconds before it sleeps.
  explicit FairLock(bool spin) : spin_(spin) {}

  void lock() {
    const std::uint32_t ticket = next_.fetch_add(1);
    if (serving_.load() != ticket) wait_for_turn(ticket);
  }
  void unlock() {
    serving_.fetch_add(1);
    if (sleepers_.load() != 0) futex_wake_all(serving_);
  }
  /// For the holder: whether another thread waits.
  [[nodiscard]] bool wanted() const {
    return next_.load(std::memory_order_relaxed) - serving_.load(std::memory_order_relaxed) > 1;
  }

 private:
  void wait_for_turn(std::uint32_t ticket);

  std::atomic<std::uint32_t> next_ = 0;
  std::atomic<std::uint32_t> serving_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
  bool spin_;
};

}  // namespace pollab::launch
