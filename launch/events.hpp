// How a real rank sleeps until something happens, and is woken.
//
// A sleeper arms and then looks; a sender publishes and then looks for the armed flag. Each has a
// fence between its two steps, so at least one of them sees the other.
#pragma once

#include <functional>
#include <optional>

#include "pollab/engine/fabric.hpp"
#include "pollab/launch/futex.hpp"
#include "pollab/launch/handover.hpp"
#include "pollab/launch/system.hpp"
#include "pollab/launch/vitals.hpp"

namespace pollab::launch {

/// What others need to wake a rank. Zeroed memory is a valid one, and processes may share it.
struct WakeWords {
  EventWord event;
  /// On a crowded machine a spinning rank dozes on this between passes.
  EventWord doze;
  /// One of its threads sleeps on descriptors, and must be woken by a knock.
  std::atomic<bool> watching = false;

  /// Says whether it needs a knock too.
  [[nodiscard]] bool raise(bool may_doze, bool is_event) {
    full_fence();
    if (may_doze) doze.raise();
    return is_event && event.raise() && watching;
  }
};

/// Wakes another rank's thread that sleeps on descriptors.
class Knocker {
 public:
  void knock(const LocalSocket::Name& door);

 private:
  std::optional<LocalSocket> socket_;
};

class Events {
 public:
  Events(Vitals& vitals, bool crowded);

  // As in FabricEvents, but with a timeout, which may be `never`.
  EventTicket arm() { return words_->event.arm(); }
  void raise();
  void wait(EventTicket ticket, Picoseconds timeout);

  /// From now on uses `words`, which other ranks can reach. Call it before any thread has armed.
  void share(WakeWords& words) { words_ = &words; }
  /// From now on also wakes when a Knocker knocks at the door that this returns.
  LocalSocket::Name open_door() { return door_.emplace().name(); }
  /// From now on also wakes when `descriptor`, such as a completion channel, can be read. One of
  /// the waiting threads then calls `acknowledge` to empty it, perhaps without the lock, and both
  /// wake.
  void watch(int descriptor, std::function<void()> acknowledge);

  [[nodiscard]] EventWord& doze() { return words_->doze; }
  [[nodiscard]] std::uint64_t interrupts() const {
    return interrupts_.load(std::memory_order_relaxed);
  }

 private:
  void sleep_on_word(EventTicket ticket, Picoseconds timeout);
  void sleep_on_descriptors(EventTicket ticket, Picoseconds timeout);
  void count_wake_up(EventTicket ticket);

  Vitals& vitals_;
  bool crowded_;
  WakeWords own_words_;
  WakeWords* words_ = &own_words_;
  Descriptor wake_pipe_;
  std::optional<LocalSocket> door_;
  int watched_ = -1;
  std::function<void()> acknowledge_;

  std::atomic<int> waiting_threads_ = 0;
  std::atomic<EventTicket> counted_ticket_ = 0;
  std::atomic<std::uint64_t> interrupts_ = 0;
};

}  // namespace pollab::launch
