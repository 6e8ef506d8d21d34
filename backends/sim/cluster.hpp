// What the ranks of a simulated job share: the hardware, the clock, and the job's fate.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "pollab/backends/sim/child_report.hpp"
#include "pollab/backends/sim/costs.hpp"
#include "pollab/backends/sim/memory_keys.hpp"
#include "pollab/backends/sim/work_request.hpp"
#include "pollab/job/job.hpp"
#include "pollab/job/run_watch.hpp"
#include "pollab/simmodels/cluster/network.hpp"
#include "pollab/simmodels/cluster/socket_memory.hpp"
#include "pollab/simmodels/cluster/thread.hpp"
#include "pollab/simmodels/simgrid/simgrid_platform.hpp"

namespace pollab::sim {

class PathRecorder;
class SimRank;

[[nodiscard]] inline std::uint64_t thread_count(const JobSpec& spec) {
  return static_cast<std::uint64_t>(spec.ranks) *
         (spec.engine.progress_thread == ProgressThread::off ? 1 : 2);
}

/// A process makes one, and ends when its job does.
class Cluster final : private Recipient {
 public:
  Cluster(const JobSpec& job, const PlatformConfig& config, ChildReport& report);
  ~Cluster();

  [[noreturn]] void run(const RankMain& rank_main);
  /// On the rank's own thread. Afterwards it takes no more packets.
  void run_rank(Rank rank);
  [[noreturn]] void end(JobStatus status, const std::string& diagnosis);

  /// rank.hpp defines it.
  [[nodiscard]] SimRank& rank(Rank number) const;
  /// How many other ranks share its node.
  [[nodiscard]] Rank ranks_beside(Rank rank) const {
    return layout.ranks_on(layout.node_of(rank)) - 1;
  }
  [[nodiscard]] Thread::Placement place(Rank rank, bool is_progress_thread);
  /// Moves the data of a write or a read. Throws RunError if either key does not cover it.
  [[gnu::noinline]] void move_data(Rank initiator, Rank target, const Transfer& transfer,
                                   bool is_read) const;
  /// Nobody needs the request any more.
  void retire(WorkRequest& request) {
    if (paths != nullptr) [[unlikely]]
      end_journey(request);
    requests.give_back(request);
  }

  /// Called by a loop that could go on for ever without draining the event queue.
  [[gnu::noinline]] void note_idle_loop();
  /// Shows the waits once if test loops go on for long and cannot be stretched, since the timeout
  /// may be hours of host time away.
  void count_empty_test() {
    constexpr std::uint64_t many_tests = 100'000'000;
    if (std::exchange(deliveries_before_them_, deliveries) != deliveries) empty_tests_ = 0;
    if (++empty_tests_ == many_tests) show_waits_once(many_tests);
  }
  /// Nothing is in flight, and each rank is stuck or in a loop of tests that looks endless.
  [[nodiscard]] bool looks_hung() const;
  /// The job's end will show this.
  void warn(const std::string& text);
  [[noreturn, gnu::noinline]] void end_as_timeout(Rank stalled);

  const JobSpec spec;
  const PlatformConfig& platform;
  const NodeLayout layout;
  const Costs costs;
  const bool prefetches;
  SimgridPlatform simgrid;
  Kernel kernel;
  Network network;
  SocketMemory memory;
  MemoryKeys memory_keys;
  WorkRequestPool requests;
  std::unique_ptr<Trace> trace;
  /// Null unless the critical path is recorded.
  std::unique_ptr<PathRecorder> paths;
  std::uint64_t requests_in_flight = 0;
  std::uint64_t deliveries = 0;
  Picoseconds last_arrival_at{0};

 private:
  void on_arrival(Parcel& parcel, Picoseconds now) override;
  void prefetch_for(const Parcel& parcel) const override;
  [[nodiscard]] std::span<SimRank> ranks() const;
  [[gnu::noinline]] void end_journey(const WorkRequest& request) const;
  [[gnu::noinline]] void show_waits_once(std::uint64_t tests);
  [[nodiscard]] std::string describe_waits() const;

  ChildReport& report_;
  RunGauge* gauge_ = run_watch().gauge;
  const RankMain* rank_main_ = nullptr;
  std::map<std::uint64_t, Core> shared_cores_;
  /// An array, so that finding one reads no memory.
  SimRank* ranks_ = nullptr;
  std::vector<std::string> reports_;
  Rank finished_ranks_ = 0;
  std::size_t idle_loops_ = 0;

  std::uint64_t empty_tests_ = 0;
  std::uint64_t deliveries_before_them_ = 0;
  bool has_shown_waits_ = false;
  std::string warning_;
};

}  // namespace pollab::sim
