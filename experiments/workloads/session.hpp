// One rank's run of a workload: its buffers, its timed region and its samples.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "pollab/engine/collectives/group.hpp"
#include "pollab/experiments/workloads/buffers.hpp"
#include "pollab/experiments/workloads/payload.hpp"
#include "pollab/experiments/workloads/report.hpp"
#include "pollab/experiments/workloads/workload.hpp"
#include "pollab/job/run_watch.hpp"

namespace pollab::workloads {

/// Kept apart, so that a wildcard never matches a message that only arranges the run.
enum WorkloadContext : Context {
  traffic_context,
  warmup_context,
  setup_context,
  team_context,
  first_step_context,
};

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

/// The least warm-up from which a run can start in the steady state.
inline constexpr std::uint32_t least_steady_warmup = 5;

class Session {
 public:
  /// A job's ranks in one process share `nodes`.
  Session(Endpoint& own_endpoint, const WorkloadConfig& workload, std::uint64_t job_seed,
          std::uint64_t working_set_bytes, std::shared_ptr<collectives::NodeMap> nodes,
          Buffers& source);
  /// For a step of `whole`. Its workload runs anew each time, with no warm-up and no region.
  Session(const Session& whole, const WorkloadConfig& step, std::uint64_t step_seed);

  Endpoint& endpoint;
  const WorkloadConfig& config;
  const std::uint64_t seed;
  const Rank rank;
  const Rank size;

  [[nodiscard]] Rank partner() const { return partner_of(config, size); }
  [[nodiscard]] collectives::Group world() const;

  [[nodiscard]] bool is_step() const { return is_step_; }
  /// Whether a step's workload has run before.
  [[nodiscard]] bool is_repeat() const { return runs_ > 0; }
  /// Runs a step's workload, with a context for wildcards that no other run has.
  template <class Program>
  void run_step(const Program& program, Context for_wildcards) {
    wildcard_context_ = for_wildcards;
    buffers_in_use_ = 0;
    program(*this);
    ++runs_;
  }
  /// For messages that a wildcard receives, which must not take those of a later step.
  [[nodiscard]] Context wildcard_context() const { return wildcard_context_; }
  /// What `find` returned in the step's first run.
  template <class Find>
  Picoseconds once(Find find) {
    if (!found_once_) found_once_ = find();
    return *found_once_;
  }

  /// Room for `count` payloads, which lasts as long as the session. Each run of a step gets the
  /// buffers of the one before, and so finds them registered.
  Bytes allocate(std::size_t count = 1) { return allocate_bytes(count * config.bytes); }
  Bytes allocate_bytes(std::size_t bytes);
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

  /// The iteration with which `measure` begins.
  [[nodiscard]] Iteration first_timed() const { return config.warmup + runs_ * config.iterations; }
  /// Each calls `play(iteration)`. Samples count only inside the timed region.
  template <class Play>
  void warm_up(Play play) {
    // In the last two, peers take up the rings that they are offered, and ranks fall into step.
    const Iteration rehearsed = config.warmup - std::min(config.warmup, 2U);
    go_through(0, rehearsed, play);
    earn_steady_rings(rehearsed);
    go_through(rehearsed, config.warmup, play);
  }
  template <class Play>
  void measure(Play play) {
    begin_region();
    go_through(first_timed(), first_timed() + config.iterations, play);
    end_region();
  }
  template <class Play>
  void iterate(Play play) {
    warm_up(play);
    measure(play);
  }
  /// For ranks that each wait for the others. Making connections leaves them out of step, and it
  /// takes another iteration to mend that.
  template <class Play>
  void iterate_in_unison(Play play) {
    if (config.warmup == 1) play(0);
    iterate(play);
  }
  /// For ranks that need not wait for each other, all of which call it. Each iteration is a sample.
  /// They are lined up near the end of the warm-up, or what delayed one there would reach a distant
  /// one only when its clock runs.
  template <class Play>
  void iterate_as_a_whole(Play play) {
    const Iteration rehearsed = config.warmup - (config.warmup > 1 ? 1 : 0);
    go_through(0, rehearsed, play);
    earn_steady_rings(rehearsed);
    if (rehearsed > 0) line_up();
    go_through(rehearsed, config.warmup, play);
    measure([&](Iteration iteration) { record(duration_of([&] { play(iteration); }), 0); });
  }
  /// For senders that never wait for rank 0, and would run ahead into the timed iterations. All
  /// ranks call it, and `action` is their whole warm-up.
  template <class Action>
  void warm_up_behind_rank_0(Action action) {
    if (is_step_) return;
    wait_for_rank_0();  // Making its connections would otherwise delay what follows the second.
    action();
    earn_steady_rings(config.warmup);
    wait_for_rank_0();
  }
  template <class Play>
  static void repeat(Iteration first, Iteration end, Play play) {
    for (Iteration iteration = first; iteration < end; ++iteration) play(iteration);
  }
  /// For the display of progress, in a workload that has a loop of its own.
  void note_iterations_done(Iteration count) {
    if (is_step_) return;
    progress_.reach(static_cast<std::int64_t>(count),
                    std::int64_t{config.warmup} + config.iterations);
  }
  /// Under a steady start, grants the rings that traffic like that of the iterations so far earns.
  void earn_steady_rings(Iteration iterations);

  /// Begins untimed exchanges that the region will be set against. A ring that opens during them
  /// spoils the figures just as well, so `rings_opened` counts from here.
  void begin_baseline();
  void begin_region();
  void end_region();

  template <class Action>
  Picoseconds duration_of(Action action) {
    begin_sample();
    const Picoseconds start = endpoint.now();
    ++open_timers_;
    action();
    --open_timers_;
    return endpoint.now() - start;
  }
  /// The critical path of the next sample goes back to here. An outermost `duration_of` calls it.
  void begin_sample();
  /// The time of one iteration, in which this many payloads moved that no other rank counts.
  void record(Picoseconds sample, std::uint64_t payloads);
  /// Adds to the time of one of the steps.
  void record_step(std::size_t step, Picoseconds time);
  [[nodiscard]] Picoseconds mean_sample() const;
  void give(Extra extra, double value);
  /// Computes, and leaves that out of the region. `period` is what such pauses are spread over.
  void pause(Picoseconds duration, Picoseconds period);
  /// The application's work between two iterations, which is left out of the region. It takes time
  /// on a real machine too, so of the warm-up only the last iteration has it.
  void compute_before(Iteration iteration);
  /// The same, in a job that has a working set. Between steps, only those that compute do so.
  void cool_caches_before(Iteration iteration) {
    if (working_set_bytes_ > 0 && !is_step_) compute_before(iteration);
  }
  /// For a rank whose time is not the workload's subject: its messages count, but not its time or
  /// its probes. Call it after the region.
  void count_only_messages();

  /// Before a step's session ends. `finish` does it for any other.
  void forget_buffers();
  /// Call it last.
  [[nodiscard]] std::string finish();

 private:
  template <class Play>
  void go_through(Iteration first, Iteration end, Play play) {
    repeat(first, end, [&](Iteration iteration) {
      play(iteration);
      note_iterations_done(iteration + 1);
    });
  }
  void line_up();
  void leave_out_polling_in_pauses();

  std::uint64_t working_set_bytes_;
  std::shared_ptr<collectives::NodeMap> nodes_;
  Buffers& source_;
  std::vector<Bytes> buffers_;
  std::size_t buffers_in_use_ = 0;
  Report report_;
  std::optional<std::uint64_t> rings_before_baseline_;
  Picoseconds region_start_{0};
  Picoseconds paused_{0};
  int open_timers_ = 0;
  bool in_region_ = false;
  bool keeps_samples_;
  RankProgress progress_;

  bool is_step_ = false;
  std::uint64_t runs_ = 0;
  Context wildcard_context_ = traffic_context;
  std::optional<Picoseconds> found_once_;
};

/// Takes a sample after every so many messages of a stream.
class LapTimer {
 public:
  /// The first lap begins now.
  LapTimer(Session& session, std::uint64_t messages_per_lap)
      : session_(session), messages_per_lap_(messages_per_lap), start_(session.endpoint.now()) {
    session.begin_sample();
  }

  void count_message();

 private:
  Session& session_;
  std::uint64_t messages_per_lap_;
  std::uint64_t messages_ = 0;
  Picoseconds start_;
};

}  // namespace pollab::workloads
