// The cluster as SimGrid sees it: its hosts and links, and the timer and flows on them.
#pragma once

#include <memory>

#include "pollab/simmodels/cluster/scheduler.hpp"

namespace pollab::sim {

/// SimGrid is a singleton, so a process can make only one of these.
class SimgridPlatform final : public Scheduler {
 public:
  /// Throws InputError. SimGrid aborts on some faults in a platform file.
  SimgridPlatform(const PlatformConfig& config, Node nodes);
  ~SimgridPlatform();

  [[nodiscard]] Topology& topology() const;

  void run(std::function<void(Picoseconds)> on_timer) override;
  void set_timer(Picoseconds due) override;
  void cancel_timer() override;
  void start_flow(Node from, Node to, std::uint64_t bytes,
                  std::function<void(Picoseconds)> on_end) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pollab::sim
