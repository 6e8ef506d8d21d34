// The event loop. One SimGrid timer drives the queue, and SimGrid's actors run the threads' code,
// one at a time.
#pragma once

#include <functional>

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

  Scheduler::Context context;
  const char* stack_pointer = nullptr;  ///< Roughly, when it was last suspended.
  const WorkingSet* working_set = nullptr;
  Rank rank = -1;
  Stack stack;
};

class Kernel {
 public:
  /// `running_rank` is kept up to date, and is -1 between ranks. It is for the report of a crash.
  Kernel(Scheduler& scheduler, const PlatformConfig& config, Rank& running_rank);

  /// Before `run`. The body starts at the actor's first `resume`.
  void spawn(Actor& actor, std::function<void()> body);
  /// Never returns, so `on_standstill` must end the process. It is called when no event is left.
  [[noreturn]] void run(std::function<void()> on_standstill);

  void schedule(const Event& event) { queue_.push(event); }
  /// Nothing happens before this time, unless the running actor causes it.
  [[nodiscard]] Picoseconds quiet_until() const {
    return flows_ > 0 ? now_ : std::min(queue_.next_time(), next_in_batch_);
  }
  /// Promises that no actor can affect another sooner than this. Those that are due so close
  /// together are then resumed in one round of SimGrid's, which spares it a timer for each.
  void allow_batches(Picoseconds lookahead) { batch_window_ = lookahead; }

  /// From an event: the actor runs before any event that it could affect.
  void resume(Actor& actor);
  /// From the running actor: returns after its `resume`.
  void suspend();
  [[nodiscard]] Actor* running() const { return running_; }

  /// From an event: schedules `end`, at the time when SimGrid has moved the bytes.
  void start_flow(Node from, Node to, std::uint64_t bytes, Event end);

 private:
  struct Resumed {
    Picoseconds due;
    const WorkingSet* working_set;
  };

  void enter(Actor& actor);
  [[nodiscard]] bool may_join_batch(const Event* event) const;
  void set_timer();
  void run_events(Picoseconds due);
  void prefetch_upcoming() const;

  EventQueue queue_;
  Picoseconds now_{0};
  Actor* running_ = nullptr;
  /// SimGrid runs the actors in this order.
  std::vector<Resumed> batch_;
  std::size_t entered_ = 0;
  Picoseconds next_in_batch_ = end_of_time;
  Picoseconds batch_window_{0};
  Rank& running_rank_;
  std::size_t flows_ = 0;
  /// Flows start at SimGrid's date, so with them it has to follow every event.
  bool in_lockstep_;
  Scheduler& scheduler_;

  std::size_t stack_bytes_;
  std::size_t actor_count_ = 0;
  std::function<void()> on_standstill_;
};

}  // namespace pollab::sim
