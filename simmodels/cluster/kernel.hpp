// The event loop. One SimGrid timer drives the queue, and an event that wakes a thread runs its code
// until it parks again.
#pragma once

#include <functional>
#include <optional>

#include "pollab/simmodels/cluster/event_queue.hpp"
#include "pollab/simmodels/cluster/prefetch.hpp"
#include "pollab/simmodels/cluster/scheduler.hpp"
#include "pollab/simmodels/cluster/stack.hpp"

namespace pollab::sim {

/// The data that an actor's code works on, which is prefetched in two steps.
class WorkingSet {
 public:
  /// For an actor whose event is near.
  virtual void prefetch_own() const = 0;
  /// For the actor that runs next: what the first step's memory points to.
  virtual void prefetch_linked() const = 0;

 protected:
  ~WorkingSet() = default;
};

/// Code with a stack of its own.
struct Actor {
  void prefetch_context() const;

  Stack stack;
  const WorkingSet* working_set = nullptr;
  Rank rank = -1;
};

class Kernel {
 public:
  /// `running_rank` is kept up to date, and is -1 between ranks. It is for the report of a crash.
  Kernel(Scheduler& scheduler, const PlatformConfig& config, Rank& running_rank);

  /// Before the first `spawn`. Throws std::bad_alloc.
  void reserve_stacks(std::size_t actors) { stacks_.emplace(actors, stack_bytes_); }
  /// Before `run`. The body starts at the actor's first `resume`, and must end in `suspend`.
  void spawn(Actor& actor, Stack::Body body, void* argument) {
    actor.stack.prepare(*stacks_, body, argument);
  }
  /// Never returns, so `on_standstill` must end the process. It is called when no event is left.
  [[noreturn]] void run(std::function<void()> on_standstill);

  void schedule(const Event& event) { queue_.push(event); }
  /// Nothing happens before this time, unless the running actor causes it.
  [[nodiscard]] Picoseconds quiet_until() const { return flows_ > 0 ? now_ : queue_.next_time(); }

  /// From an event: returns when the actor suspends itself.
  void resume(Actor& actor);
  /// From the running actor: returns after its `resume`.
  void suspend();
  [[nodiscard]] Actor* running() const { return running_; }

  /// From an event: schedules `end`, at the time when SimGrid has moved the bytes.
  void start_flow(Node from, Node to, std::uint64_t bytes, Event end);

 private:
  void set_timer();
  void run_events(Picoseconds due);
  void prefetch_upcoming() const;

  EventQueue queue_;
  Picoseconds now_{0};
  Actor* running_ = nullptr;
  Rank& running_rank_;
  std::size_t flows_ = 0;
  /// Flows start at SimGrid's date, so with them it has to follow every event.
  bool in_lockstep_;
  Scheduler& scheduler_;

  std::size_t stack_bytes_;
  std::optional<StackSpace> stacks_;
  std::function<void()> on_standstill_;
};

}  // namespace pollab::sim
