// What the event loop asks of SimGrid: one timer, and the flow model.
#pragma once

#include <functional>

#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {

class Scheduler {
 public:
  /// Returns when no timer or flow is left.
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
