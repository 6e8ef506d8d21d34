// Records the critical paths of a job. docs/concepts/critical-path.md says what they mean.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "pollab/backends/sim/path/rank_recorder.hpp"
#include "pollab/backends/sim/work_request.hpp"

namespace pollab::sim {

/// Further names share one more phase.
inline constexpr std::size_t most_named_phases = 250;
/// A longer name is cut short.
inline constexpr std::size_t longest_phase_name_bytes = 80;

class PathRecorder final : public HoldupObserver {
 public:
  PathRecorder(const Kernel& kernel, Network& network);

  /// In the order of the ranks.
  RankRecorder& add_rank(const Thread& application, const Thread* progress);
  [[nodiscard]] PhaseId phase_named(std::string_view name, Picoseconds now);
  /// From the running thread. It bounds the history by the size of the job, however long that runs.
  void tidy_up(const Thread& running) {
    if (history.legs() >= most_legs_) condense_history(running);
  }
  [[nodiscard]] RecordedPaths finish();

  void begin_journey(WorkRequest& request, Journey journey);
  /// The request has crossed the network, and has found room at its receiver.
  [[gnu::noinline]] void on_accepted(const WorkRequest& request, Picoseconds now);
  void on_holdup(const Parcel& parcel, Holdup holdup, Picoseconds delay) override;
  /// The data of a read sets out.
  void on_response(const WorkRequest& request) { trip_of(request).crossing = {request.bytes}; }
  [[nodiscard]] const Journey& journey_of(const WorkRequest& request) {
    return trip_of(request).journey;
  }
  void end_journey(const WorkRequest& request);
  void prefetch_for_arrival(const WorkRequest& request) const {
    prefetch_bytes(&trips_[request.journey], sizeof(Trip));
    ranks_[static_cast<std::size_t>(request.from)].prefetch_for_acknowledgement();
  }

  PathHistory history;

 private:
  struct Trip {
    Journey journey;
    Crossing crossing;
  };
  struct NamedPhase {
    PhaseId id = 0;
    Picoseconds first_named{0};
  };

  [[nodiscard]] Trip& trip_of(const WorkRequest& request) { return trips_[request.journey]; }
  void condense_history(const Thread& running);

  const Kernel& kernel_;
  Network& network_;
  std::deque<RankRecorder> ranks_;
  std::map<std::string, NamedPhase, std::less<>> phases_{{"", {}}};
  std::vector<Trip> trips_;
  std::vector<std::uint32_t> spare_trips_;
  std::size_t most_legs_;
  Picoseconds last_condensed_at_{0};
};

}  // namespace pollab::sim
