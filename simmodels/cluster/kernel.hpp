// The event loop. One SimGrid timer drives the queue, and an event that wakes a thread runs its
// code until it parks again.
#pragma once

#include <functional>
#include <optional>

#include "pollab/simmodels/cluster/event_queue.hpp"
#include "pollab/simmodels/cluster/prefetch_queue.hpp"
#include "pollab/simmodels/cluster/scheduler.hpp"
#include "pollab/simmodels/cluster/stack.hpp"

namespace pollab::sim {

/// Code with a stack of its own.
struct Actor {
  Stack stack;
  /// The memory that it works on, counted from itself. Empty if that stays in the host's caches.
  std::vector<std::int32_t> working_set;
  Rank rank = -1;
};

class Kernel {
 public:
  /// `running_rank` is kept up to date, and is -1 between ranks. It is for the report of a crash.
  Kernel(Scheduler& scheduler, const PlatformConfig& config, Rank& running_rank);

  [[nodiscard]] const Hardware& hardware() const { return config_.hardware; }

  /// Before the first `spawn`. Throws std::bad_alloc.
  void reserve_stacks(std::size_t actors) { stacks_.emplace(actors, config_.stack_bytes); }
  /// Before `run`. The body starts at the actor's first `resume`, and must end in `suspend`.
  void spawn(Actor& actor, Stack::Body body, void* argument) {
    actor.stack.prepare(*stacks_, body, argument);
  }
  /// Never returns, so `on_standstill` must end the process. It is called when no event is left.
  [[noreturn]] void run(std::function<void()> on_standstill);

  void schedule(const Event& event) { queue_.push(event); }
  /// The time of the event that is being handled.
  [[nodiscard]] Picoseconds now() const { return now_; }
  /// Nothing happens before this time, unless the running actor causes it.
  [[nodiscard]] Picoseconds quiet_until() const { return flows_ > 0 ? now_ : queue_.next_time(); }
  /// Whether others, who give `lookahead` of notice, may yet affect the running actor by that time.
  [[nodiscard]] bool may_be_disturbed_by(Picoseconds time, Picoseconds lookahead) const {
    return time >= quiet_until() + lookahead;
  }

  /// From an event: returns when the actor suspends itself.
  void resume(Actor& actor);
  /// From the running actor: returns after its `resume`.
  void suspend();
  [[nodiscard]] Actor* running() const { return running_; }

  // None of these changes a result.
  /// From `EventTarget::prefetch`: has the lines fetched by the time of that event.
  void prefetch_in_time(const void* base, Lines lines);
  void prefetch_a_little() { prefetches_.trickle(); }
  /// Before lines that it was given go away.
  void finish_prefetching() { prefetches_.catch_up(UINT64_MAX); }
  /// Whether an event of that date could be among the near ones.
  [[nodiscard]] bool is_near(Picoseconds time) const {
    return time < now_ + EventQueue::bucket_width;
  }

  /// From an event: schedules `end`, at the time when SimGrid has moved the bytes.
  void start_flow(Node from, Node to, std::uint64_t bytes, Event end);

 private:
  struct ExceptionsInFlight;

  void set_timer();
  void run_events(Picoseconds due);
  void prefetch_upcoming();

  EventQueue queue_;
  Picoseconds now_{0};
  Actor* running_ = nullptr;
  std::uint64_t popped_events_ = 0;
  Rank& running_rank_;
  ExceptionsInFlight& exceptions_;
  int& error_number_;
  std::size_t flows_ = 0;
  /// Flows start at SimGrid's date, so with them it has to follow every event.
  bool in_lockstep_;
  Scheduler& scheduler_;
  PrefetchQueue prefetches_;

  const PlatformConfig& config_;
  std::optional<StackSpace> stacks_;
  std::function<void()> on_standstill_;
};

}  // namespace pollab::sim
