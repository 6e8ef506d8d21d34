// A job on scripted fabrics. A test either calls the endpoints itself and delivers one packet at a
// time, or starts programs on them and lets the scheduler choose.
#pragma once

#include <memory>
#include <vector>

#include "pollab/backends/scripted/fabric.hpp"
#include "pollab/job/job.hpp"

namespace pollab::scripted {

class ScriptedCluster {
 public:
  explicit ScriptedCluster(JobSpec spec, Conditions conditions = {});
  ScriptedCluster(const ScriptedCluster&) = delete;
  ScriptedCluster& operator=(const ScriptedCluster&) = delete;
  ~ScriptedCluster();

  [[nodiscard]] Rank size() const { return spec_.ranks; }
  Endpoint& operator[](Rank rank) { return *endpoints_.at(static_cast<std::size_t>(rank)); }
  ScriptedFabric& fabric(Rank rank) { return *fabrics_.at(static_cast<std::size_t>(rank)); }
  Host& host(Rank rank) { return fabric(rank).host(); }
  Transport& transport(Rank rank) { return fabric(rank).local(); }
  Network& network() { return network_; }

  // A packet at a time.
  [[nodiscard]] const std::deque<Post>& in_flight(Rank from, Rank to) const {
    return network_.in_flight({from, to});
  }
  /// Delivers the oldest of those, if the receiver has room for it.
  bool deliver(Rank from, Rank to) { return network_.deliver({from, to}); }
  void deliver_all();
  /// Lets one rank poll until it finds nothing more.
  void drain(Rank rank);
  /// Delivers, and lets each rank without a running program poll, until nothing more happens.
  void run_until_quiet();

  // Whole programs.
  void start(Rank rank, std::function<void(Endpoint&)> program);
  /// Runs until every started program has returned. After a hang, the script may carry on.
  JobResult run();
  /// Runs `rank_main` and then `finalize` on every rank.
  JobResult run(const RankMain& rank_main);

 private:
  [[nodiscard]] bool is_running(Rank rank) const;
  std::string describe_hang();

  JobSpec spec_;
  Conditions conditions_;
  Network network_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<ScriptedFabric>> fabrics_;
  std::vector<std::unique_ptr<Endpoint>> endpoints_;
  std::vector<const Scheduler::Thread*> programs_;
};

}  // namespace pollab::scripted
