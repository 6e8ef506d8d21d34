// All of a job's loops of tests, and the check of what seems to be a hang.
//
// Once nothing can arrive any more, a stretched loop ends only if it counts its calls. So before
// that is called a hang, each loop takes back its stretch and makes more of them.
#pragma once

#include <vector>

#include "pollab/backends/sim/cluster.hpp"

namespace pollab::mpi {

class TestLoop;

class TestLoops final : private sim::EventTarget {
 public:
  explicit TestLoops(sim::Cluster& cluster) : cluster_(cluster) {}

  void add(TestLoop& loop) { loops_.push_back(&loop); }
  /// For a loop that began at `began_at`, and from `now` on is stretched until something arrives.
  void look_out_for_hang(Picoseconds began_at, Picoseconds now);
  /// How many more calls each loop makes when the job seems to hang.
  [[nodiscard]] std::int64_t calls_to_confirm_hang() const;

  // The job's end shows each of these once.
  void warn_of_stretching(Rank rank, std::int64_t calls_made);
  void warn_of_counted_loop(Rank rank, std::int64_t calls_made);

  /// Those that share platform.literal_tests.
  std::uint64_t looping_ranks = 0;

 private:
  void on_event(Picoseconds now) override;
  void prefetch() const override {}
  void look_again(Picoseconds now, Picoseconds earliest);

  sim::Cluster& cluster_;
  std::vector<TestLoop*> loops_;
  /// Never, unless an event of ours is pending.
  Picoseconds looking_since_ = never;
  bool has_warned_of_stretching_ = false;
  bool has_warned_of_counted_loop_ = false;
};

}  // namespace pollab::mpi
