// The simulator's process: the cluster, and the ranks' turns on it.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "pollab/backends/device/adapter/adapters.hpp"
#include "pollab/backends/device/simulation/diagnosis.hpp"
#include "pollab/backends/device/simulation/rank_process.hpp"
#include "pollab/backends/device/simulation/stall_watch.hpp"
#include "pollab/backends/device/simulation/timed_region.hpp"
#include "pollab/simmodels/simgrid/simgrid_platform.hpp"

namespace pollab::device {

class Simulation final : Hosts {
 public:
  /// It must end the process.
  using Ending = std::function<void(DeviceResult)>;

  /// Throws InputError.
  Simulation(const DeviceJob& job, const JobFolders& folders, Ending ending);

  [[noreturn]] void run();

 private:
  struct SimulatedRank final : sim::EventTarget {
    SimulatedRank(Simulation& owner, Rank number) : simulation(owner), rank(number) {}
    void on_event(Picoseconds now) override;
    void prefetch() const override {}

    Simulation& simulation;
    Rank rank;
    RankProcess process;
    RankCommand command;
    TimedRegion region;
    Picoseconds wake_at = never;
    std::uint64_t polls_seen = 0;
    bool has_ended = false;
  };

  Channel& channel(Rank rank) override { return at(rank).process.channel(); }
  void wake_by(Rank rank, Picoseconds time) override;
  [[nodiscard]] SimulatedRank& at(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  void set_up(SimulatedRank& one, const JobFolders& folders);
  void take_turn(SimulatedRank& one, Picoseconds now);
  void await_end_of_turn(SimulatedRank& one, Picoseconds now);
  void reap_children(Picoseconds now);
  void serve(SimulatedRank& one, Request request, Picoseconds now);
  void settle_sockets(Rank rank, Picoseconds now);
  void add_spans(const SimulatedRank& one);
  [[nodiscard]] TimedRegion::Reading reading_of(const SimulatedRank& one, Picoseconds now) const;

  [[nodiscard]] RankState state_of(const SimulatedRank& one) const;
  [[noreturn]] void end_as_hang(const std::string& cause);
  [[noreturn]] void end(JobStatus status, const std::string& diagnosis, int exit_status);

  const DeviceJob& job_;
  Ending ending_;
  sim::NodeLayout layout_;
  sim::SimgridPlatform simgrid_;
  Rank unused_running_rank_ = -1;
  sim::Kernel kernel_;
  std::unique_ptr<sim::Trace> trace_;
  std::deque<SimulatedRank> ranks_;
  Rank ended_ranks_ = 0;
  std::optional<Adapters> adapters_;
  std::unique_ptr<Launcher> launcher_;
  launch::Descriptor socket_watch_;
  StallWatch stall_watch_;
  std::set<std::string> loaded_files_;
  FaultCounts fault_counts_{};
  std::optional<Rank> first_killed_;
  bool has_debugger_ = false;
};

}  // namespace pollab::device
