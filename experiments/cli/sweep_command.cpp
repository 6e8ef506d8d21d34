#include "pollab/experiments/cli/sweep_command.hpp"

#include <fmt/core.h>

#include <iostream>

#include "pollab/experiments/cli/option_values.hpp"
#include "pollab/experiments/cli/progress.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/sweep/copies.hpp"

namespace pollab {
namespace {

Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError("--shard: expected I/N, as in 1/4");
  const auto up_to = [&](std::size_t most, const std::string& word) {
    return static_cast<std::size_t>(parse_integer_option("--shard " + text, SettingKind::count,
                                                         {1, static_cast<double>(most)}, word));
  };
  const std::size_t count = up_to(max_runs, text.substr(slash + 1));
  return {up_to(count, text.substr(0, slash)), count};
}

}  // namespace

void SweepCommand::declare(OptionList& options) {
  options.push_back(
      {"scenario", &path_, "A scenario file, or a results folder to repeat", "PATH", true});
  scenario_options_.declare(options);
  options.insert(
      options.end(),
      {{"--format",
        &format_,
        "How to print the results",
        "FORMAT",
        false,
        {"table", "csv", "json"}},
       {"--out", &folder_, "Save results.csv and run.json here, each run as it ends", "DIR"},
       {"--force", &force_, "Replace the results that --out already holds"},
       {"--resume", &resume_, "Finish the results that --out already holds"},
       {"--jobs", &jobs_, "Simulations at once; one for each core unless given", "N"},
       {"--memory", &memory_, "Memory that they may take together; all that is free unless given",
        "SIZE"},
       {"--shard", &shard_, "Run only part I, from 1, of N even parts of the sweep", "I/N"},
       {"--quiet", &quiet_, "Show no progress"}});
  trace_options_.declare(options);
}

SweepOptions SweepCommand::sweep_options(const LoadedScenario& loaded) const {
  if (force_ && resume_) throw InputError("give --force or --resume, not both");
  if ((force_ || resume_) && folder_.empty())
    throw InputError("--force and --resume need --out DIR");
  SweepOptions options{.shard = shard_.empty() ? loaded.shard : parse_shard(shard_),
                       .folder = folder_};
  if (force_) options.if_present = IfPresent::replace;
  if (resume_) options.if_present = IfPresent::resume;
  if (!jobs_.empty()) {
    options.resources.jobs = static_cast<std::size_t>(
        parse_integer_option("--jobs", SettingKind::count, {1, 1000}, jobs_));
  }
  if (!memory_.empty()) {
    options.resources.memory_bytes = static_cast<std::uint64_t>(
        parse_integer_option("--memory", SettingKind::bytes, {0x1p20, 0x1p50}, memory_));
  }
  options.adjust = [this](const Run& run, Point& point) { trace_options_.apply(run, point); };
  if (!quiet_ && Copies{loaded.backend}.is_lead()) options.progress = show_progress;
  return options;
}

int SweepCommand::run() {
  LoadedScenario loaded = scenario_options_.load(path_);
  const SweepOptions options = sweep_options(loaded);
  loaded.shard = options.shard;
  const Plan plan = make_plan(std::move(loaded));
  trace_options_.prepare(plan);
  const SweepEnd end = run_sweep(plan, options);

  const Copies copies{plan.backend()};
  if (copies.one_has_gone()) {
    if (copies.is_lead()) conclude(plan, end, options.resources);
    return exit_run_failed;
  }
  // A launcher kills every copy once one fails, so the others wait until the lead has said why.
  return std::stoi(
      copies.lead_does([&] { return std::to_string(conclude(plan, end, options.resources)); }));
}

int SweepCommand::conclude(const Plan& plan, const SweepEnd& end, const Resources& resources) {
  const Results& results = end.results;
  bool passed = results.all_ok();
  if (!results.rows.empty()) {
    passed &= present(plan, results, resources);
    std::cout.flush();
    for (const std::string& notice : calibration_notices(results.record))
      fmt::print(stderr, "note: {}\n", notice);
  }
  report_failures(results);
  if (!end.refusal.empty()) {
    fmt::print(stderr, "pollab: {}\n", end.refusal);
    return exit_bad_input;
  }
  if (results.rows.empty()) fmt::print(stderr, "note: no run falls to this shard.\n");
  return passed ? exit_success : exit_run_failed;
}

}  // namespace pollab
