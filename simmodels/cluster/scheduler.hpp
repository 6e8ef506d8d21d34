// What the event loop asks of SimGrid: stacks to switch between, one timer, and the flow model.
#pragma once

#include <functional>

#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {

class Scheduler {
 public:
  struct Context {
    void* handle = nullptr;
    const void* state = nullptr;  ///< What a switch to it reads, for prefetching.
  };

  /// Before `run`. `body` starts with it, on a stack of its own.
  virtual Context spawn(std::size_t stack_bytes, std::function<void()> body) = 0;
  /// Contexts run in the order of these calls, once the caller has returned or is suspended.
  virtual void resume(const Context& context) = 0;
  /// From a context: returns after its `resume`.
  virtual void suspend() = 0;

  /// Returns when no context can run, and no timer or flow is left.
  virtual void run(std::function<void(Picoseconds due)> on_timer) = 0;
  /// There is one timer, which must have fired or been cancelled.
  virtual void set_timer(Picoseconds due) = 0;
  virtual void cancel_timer() = 0;

  /// Shares bandwidth with other flows from the timer's latest date. The flow has no latency.
  virtual void start_flow(Node from, Node to, std::uint64_t bytes,
                          std::function<void(Picoseconds now)> on_end) = 0;

 protected:
  ~Scheduler() = default;
};

}  // namespace pollab::sim
