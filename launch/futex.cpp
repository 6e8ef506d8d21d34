#include "pollab/launch/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Picoseconds timeout) {
  const timespec limit = timeout == never
                             ? timespec{}
                             : to_timespec(std::chrono::ceil<std::chrono::nanoseconds>(timeout));
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, timeout == never ? nullptr : &limit);
}

void futex_wake_all(std::atomic<std::uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

void FairLock::wait_for_turn(std::uint32_t ticket) {
  constexpr int most_spins = 1000;
  for (int spins = spin_ ? most_spins : 0; spins > 0; --spins) {
    if (serving_.load() == ticket) return;
    relax_core();
  }
  sleepers_.fetch_add(1);
  for (std::uint32_t serving = serving_.load(); serving != ticket; serving = serving_.load())
    simulated_ != nullptr ? simulated_->await_change(&serving_, serving)
                          : futex_wait(serving_, serving);
  sleepers_.fetch_sub(1);
}

void FairLock::wake_sleepers() {
  simulated_ != nullptr ? simulated_->announce_change(&serving_) : futex_wake_all(serving_);
}

}  // namespace pollab::launch
