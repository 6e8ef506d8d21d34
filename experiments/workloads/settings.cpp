// The "workload." keys. A workload passes over those that are not its own, so that one scenario can
// sweep the pattern.
#include "pollab/engine/settings.hpp"

#include "pollab/experiments/workloads/pattern.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

constexpr std::int64_t most_iterations = 10'000'000;
constexpr std::int64_t most_peers = 1'048'576;
constexpr Range<Picoseconds> workload_durations{Picoseconds{0}, std::chrono::seconds{10}};

void declare_common(SettingList& list, WorkloadConfig& config) {
  std::vector<Choice> choices;
  for (const workloads::Pattern& pattern : workloads::patterns())
    choices.push_back({std::string{pattern.name}, std::string{pattern.help}});
  list.choice("workload.pattern", config.pattern, choices, "What the ranks do.");
  list.bytes("workload.bytes", config.bytes, {0, 1 << 30},
             "The size of each message, of an allreduce's vector, or of an alltoall's blocks.");
  list.count("workload.iterations", config.iterations, {1, most_iterations},
             "Timed iterations. In a step, those that it makes each time, by default 1.");
}

void declare_start(SettingList& list, WorkloadConfig& config) {
  list.count("workload.warmup", config.warmup, {0, most_iterations},
             "Untimed iterations before the timed ones.");
  list.choice("workload.start", config.start,
              {{"auto", "Steady for steps and matrix, unless warmup is 0, and otherwise cold."},
               {"cold", "With the rings that the warm-up has earned."},
               {"steady",
                "With those that 100,000 iterations like the warm-up's would earn. It warms up "
                "for at least 5."}},
              "The state in which the timed iterations begin, under engine.fast_path = adaptive.");
}

void declare_latency(SettingList& list, WorkloadConfig& config) {
  list.count("workload.partner", config.partner, {-most_peers, most_peers},
             "Rank 0's partner in pingpong, late-sender, late-receiver and overlap. -1 is the last "
             "rank, -2 the "
             "one before it.");
  list.count("workload.early_peers", config.early_peers, {0, most_peers},
             "Before pingpong, this many other ranks (or all that there are) each send "
             "engine.ring_threshold messages to both partners, and so fill a capped polling set.");
  list.choice("workload.receive", config.receive,
              {{"named", "A receive that names its source."},
               {"any-source", "A wildcard receive."},
               {"probe", "A probe for the source, and then a receive."}},
              "How pingpong and pingpong-all receive.");
  list.count("workload.unexpected", config.unexpected, {0, 65536},
             "In pingpong, a third rank sends this many messages to the partner before each ping. "
             "The partner receives them between the ping and its answer.");
  list.count("workload.pause_passes", config.pause_passes, {0, 1024},
             "The untimed pause before each ping is uniform over this many of the partner's "
             "polling passes. With 0, the exchange can lock in phase with the scan.");
  list.duration("workload.delay", config.delay, workload_durations,
                "How late each message of late-sender is.");
}

void declare_throughput(SettingList& list, WorkloadConfig& config) {
  list.count("workload.window", config.window, {1, 65536},
             "Messages in one iteration of bandwidth or flood; unanswered requests of one rank in "
             "probe-loop with replies.");
  list.count("workload.pairs", config.pairs, {1, most_peers},
             "In bandwidth, this many of the first ranks send to as many of the last.");
  list.duration(
      "workload.compute", config.compute, workload_durations,
      "The computation in one iteration of compute, and of overlap, where 0 means twice "
      "the transfer "
      "alone. Also that before each iteration of late-receiver and, with a working set, "
      "of ping-pongs and rounds, where 0 means 0.2 ms and 0.5 ms for each MiB. In passive-lock, "
      "the target's between two tests, where 0 means that it waits instead.");
  list.real("workload.imbalance", config.imbalance, {0, 1}, "",
            "In compute, each rank's time in each iteration is drawn evenly from this share below "
            "workload.compute to as much above it.");
  list.choice("workload.transfer", config.transfer,
              {{"message", "Rank 0 and its partner send each other a message."},
               {"allreduce", "A non-blocking allreduce of all ranks."},
               {"alltoall", "A non-blocking alltoall of all ranks."}},
              "What overlap posts before it computes.");
  list.count("workload.neighbours", config.neighbours, {2, 4096},
             "The peers of each rank at any one time, in phases. An even number.");
  list.count("workload.phase_iterations", config.phase_iterations, {1, most_iterations},
             "Iterations of phases, the warm-up's included, after which the neighbours change.");
}

void declare_probe_loop(SettingList& list, WorkloadConfig& config) {
  list.choice("workload.probe", config.probe,
              {{"any-source", "A wildcard probe, so that the engine chooses whom to serve."},
               {"each-source", "A probe for each source in turn."}},
              "How probe-loop looks for work.");
  list.duration("workload.work", config.work, workload_durations,
                "The computation for each request, in probe-loop.");
  list.real("workload.backlog", config.backlog, {0, 1}, "",
            "The share of each sender's messages that already wait at the server when the timed "
            "part of probe-loop begins. It has no effect with replies.");
  list.flag("workload.replies", config.replies,
            "In probe-loop, every rank sends requests and answers those of others.");
}

void declare_own_keys(SettingList& list, WorkloadConfig& config) {
  declare_latency(list, config);
  declare_throughput(list, config);
  declare_probe_loop(list, config);
  list.text("workload.matrix", config.matrix,
            "Who sends how much to whom, under the pattern \"matrix\": a CSV file of "
            "source,destination,messages,bytes, or the output of Open MPI's monitoring.");
}

void declare_step(SettingList& list, StepConfig& step) {
  SettingList own;
  declare_common(own, step.workload);
  declare_own_keys(own, step.workload);
  own.count("workload.every", step.every, {0, most_iterations},
            "The step runs in the first timed iteration, and then once in so many. 0 is never.");
  for (Setting setting : own.all()) {
    setting.key = key_in_step(step.name, setting.key);
    std::erase_if(setting.choices, [](const Choice& choice) { return choice.name == "steps"; });
    list.add(std::move(setting));
  }
}

}  // namespace

void declare_settings(SettingList& list, WorkloadConfig& config) {
  declare_common(list, config);
  declare_start(list, config);
  declare_own_keys(list, config);
  for (StepConfig& step : config.steps) declare_step(list, step);
}

}  // namespace pollab
