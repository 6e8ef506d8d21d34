// One rank's run of a workload: its buffers, its timed region and its samples.
#pragma once

#include <vector>

#include "pollab/engine/collectives/group.hpp"
#include "pollab/experiments/workloads/payload.hpp"
#include "pollab/experiments/workloads/report.hpp"
#include "pollab/experiments/workloads/workload.hpp"

namespace pollab::workloads {

/// Kept apart, so that a wildcard never matches a message that only arranges the run.
enum WorkloadContext : Context { traffic_context, warmup_context, setup_context, team_context };

/// Counted from the start of the warm-up.
using Iteration = std::uint64_t;

[[nodiscard]] inline double to_microseconds(Picoseconds duration) {
  return std::chrono::duration<double, std::micro>{duration}.count();
}

/// The rank that workload.partner names.
[[nodiscard]] inline Rank partner_of(const WorkloadConfig& config, Rank ranks) {
  return config.partner < 0 ? ranks + config.partner : config.partner;
}

/// Enough for a core to go over so much memory, and for a message to arrive meanwhile.
[[nodiscard]] Picoseconds time_to_touch(std::uint64_t bytes);

class Session {
 public:
  /// A job's ranks in one process share `nodes`.
  Session(Endpoint& own_endpoint, const WorkloadConfig& workload, std::uint64_t job_seed,
          std::uint64_t working_set_bytes, std::shared_ptr<collectives::NodeMap> nodes);

  Endpoint& endpoint;
  const WorkloadConfig& config;
  const std::uint64_t seed;
  const Rank rank;
  const Rank size;

  [[nodiscard]] Rank partner() const { return partner_of(config, size); }
  [[nodiscard]] collectives::Group world() const;

  /// Room for `count` payloads, which lasts as long as the session.
  Bytes allocate(std::size_t count = 1);
  [[nodiscard]] Bytes slot(Bytes payloads, std::size_t index) const {
    return payloads.subspan(index * config.bytes, config.bytes);
  }

  /// These throw RunError, naming both ranks, unless the buffer holds `expected`.
  void check(ConstBytes buffer, Payload expected, Rank source) const;
  void check(const Status& status, ConstBytes buffer, Payload expected) const;

  /// Small messages that arrange the run.
  void tell(Rank peer, Picoseconds value = {});
  Picoseconds hear(Rank peer);
  /// All ranks call it, and none returns before rank 0 has called.
  void wait_for_rank_0();
  /// Makes the connections that `wait_for_rank_0` needs, which would otherwise delay what follows
  /// it.
  void prepare_to_wait_for_rank_0() { wait_for_rank_0(); }

  /// Each calls `step(iteration)`. Samples count only inside the timed region.
  template <class Step>
  void warm_up(Step step) {
    for (Iteration iteration = 0; iteration < config.warmup; ++iteration) step(iteration);
  }
  template <class Step>
  void measure(Step step) {
    begin_region();
    for (Iteration done = 0; done < config.iterations; ++done) step(config.warmup + done);
    end_region();
  }
  template <class Step>
  void iterate(Step step) {
    warm_up(step);
    measure(step);
  }
  /// Begins untimed exchanges that the region will be set against. A ring that opens during them
  /// spoils the figures just as well, so `rings_opened` counts from here.
  void begin_baseline();
  void begin_region();
  void end_region();

  template <class Action>
  Picoseconds duration_of(Action action) {
    const Picoseconds start = endpoint.now();
    action();
    return endpoint.now() - start;
  }
  /// The time of one iteration, in which this many payloads moved that no other rank counts.
  void record(Picoseconds sample, std::uint64_t payloads);
  [[nodiscard]] Picoseconds mean_sample() const;
  void give(Extra extra, double value);
  /// Computes, and leaves that out of the region. `period` is what such pauses are spread over.
  void pause(Picoseconds duration, Picoseconds period);
  /// The application's work between two iterations, which is left out of the region. It takes time
  /// on a real machine too, so of the warm-up only the last iteration has it.
  void compute_before(Iteration iteration);
  /// The same, in a job that has a working set.
  void cool_caches_before(Iteration iteration) {
    if (working_set_bytes_ > 0) compute_before(iteration);
  }
  /// For a rank whose time is not the workload's subject: its messages count, but not its time or
  /// its probes. Call it after the region.
  void count_only_messages();

  /// Call it last.
  [[nodiscard]] std::string finish();

 private:
  void leave_out_polling_in_pauses();

  std::uint64_t working_set_bytes_;
  std::shared_ptr<collectives::NodeMap> nodes_;
  std::vector<std::vector<std::byte>> buffers_;
  Report report_;
  std::optional<std::uint64_t> rings_before_baseline_;
  Picoseconds region_start_{0};
  Picoseconds paused_{0};
  bool in_region_ = false;
  bool keeps_samples_;
};

/// Takes a sample after every so many messages of a stream.
class LapTimer {
 public:
  /// The first lap begins now.
  LapTimer(Session& session, std::uint64_t messages_per_lap)
      : session_(session), messages_per_lap_(messages_per_lap), start_(session.endpoint.now()) {}

  void count_message();

 private:
  Session& session_;
  std::uint64_t messages_per_lap_;
  std::uint64_t messages_ = 0;
  Picoseconds start_;
};

}  // namespace pollab::workloads
