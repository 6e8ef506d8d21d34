#include "pollab/experiments/scenario/point.hpp"

#include "pollab/experiments/scenario/environment.hpp"

namespace pollab {
namespace {

void declare_job(SettingList& list, Point& point) {
  list.count("ranks", point.job.ranks, {1, max_ranks}, "The size of the job.");
  list.count("seed", point.job.seed, {0, std::int64_t{1} << 53},
             "Decides everything random. Each repetition after the first adds one to it.");
  list.count("repetitions", point.repetitions, {1, 1000},
             "Runs of each variant at each point. Left unset, compare makes 5 of any that vary by "
             "chance.");
  list.text("case", point.case_name,
            "A label, which only the conditions of rules read. A list of them puts unlike "
            "experiments in one sweep.");
}

void declare_workload_or_program(SettingList& list, Point& point) {
  SettingList built_in;
  declare_settings(built_in, point.workload);
  for (Setting setting : built_in.all()) {
    if (setting.key == "workload.pattern") {
      setting.choices.push_back({"program", "Your own MPI program, given by workload.command."});
      setting.choices.push_back({"replay", "A recorded run, given by workload.trace."});
    }
    list.add(std::move(setting));
  }
  list.bytes("workload.working_set", point.job.working_set_bytes, {0, std::int64_t{1} << 40},
             "The memory that a rank touches while it computes, which pushes the rings and the "
             "engine out of its caches. 0 leaves them warm.");
  list.text("workload.command", point.program.command,
            "The MPI program and its arguments, under the pattern \"program\".");
  declare_environment(list, point.program.environment);
  list.flag("workload.shared_globals", point.program.shared_globals,
            "Simulate all of a program's ranks with one set of globals. It must write to none.");
  list.text(
      "workload.trace", point.program.trace,
      "What the pattern \"replay\" replays: a folder from pollab record, an OTF2 archive or a "
      "time-independent trace of SimGrid's. It also gives the ranks.");
}

}  // namespace

void declare_settings(SettingList& list, Point& point) {
  declare_job(list, point);
  declare_workload_or_program(list, point);
  declare_settings(list, point.job.engine);
  list.count("platform.ranks_per_node", point.job.ranks_per_node, {0, max_ranks},
             "Ranks that share a node. 0 is one to a node or, under a launcher, the "
             "real placement.");
  declare_settings(list, point.platform);
  declare_settings(list, point.backend_settings);
}

bool is_required_key(std::string_view key) {
  return key == "ranks" || key == "workload.pattern";
}

}  // namespace pollab
