// One rank of the simulated cluster: its fabric, what the fabric's parts share, and its engine.
#pragma once

#include <memory>

#include "pollab/backends/composed_fabric.hpp"
#include "pollab/backends/sim/poller.hpp"
#include "pollab/backends/sim/test_watch.hpp"
#include "pollab/engine/endpoint.hpp"

namespace pollab::sim {

using SimFabric = ComposedFabric<SimHost, SimPoller, SimSharedMemory, SimAdapter>;

class SimRank {
 public:
  SimRank(Cluster& cluster, Rank rank);

  /// From the rank's own thread. endpoint.cpp compiles the engine for this.
  Endpoint& open_endpoint();
  [[nodiscard]] Endpoint& endpoint() const { return *endpoint_; }

  /// Whether it would do nothing more unless a packet came.
  [[nodiscard]] bool is_stuck();
  [[nodiscard]] std::string describe_wait() const;

  // What to bring into the host's caches before an event. None of it changes a result.
  /// From the application's thread.
  [[gnu::noinline]] void list_working_set(WorkingSet set);
  void prefetch_for_arrival() {
    fabric.host().application.prefetch_for_waking();
    reception.prefetch_for_arrival();
    prefetch_line(&tests);
  }

  SimFabric fabric;
  Reception reception;
  TestWatch tests;
  Outbox outbox;
  const ProgramMemory* program_memory = nullptr;

 private:
  void list_engine(LineList& lines, WorkingSet set) const;

  std::unique_ptr<Endpoint> endpoint_;
};

inline SimRank& Cluster::rank(Rank number) const {
  return ranks_[number];
}

}  // namespace pollab::sim
