#include "pollab/tools/cli/sweep_command.hpp"

#include <fmt/core.h>

#include <iostream>
#include <optional>

#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/path/path_tables.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/run_options.hpp"
#include "pollab/tools/cli/table_format.hpp"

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

/// Returns the exit status, which is success if there is no fault.
int report_fault(const std::string& fault) {
  if (fault.empty()) return exit_success;
  fmt::print(stderr, "pollab: {}\n", fault);
  return exit_bad_input;
}

/// Every copy says what was lost, since that may be the lead.
void report_loss(const Results& results) {
  for (const Row& row : results.rows) {
    if (row.outcome.status != JobStatus::error) continue;
    return fmt::print(stderr, "pollab: {}\n", row.outcome.diagnosis);
  }
}

}  // namespace

void SweepCommand::declare(OptionList& options) {
  options.push_back(
      {"scenario", &path_, "A scenario file, or a results folder to repeat", "PATH", true});
  scenario_options_.declare(options);
  options.insert(
      options.end(),
      {format_option(format_),
       {"--explain", &explain_,
        "Show where the time went: in a simulated run, along its critical path"},
       {"--out", &folder_, "Save results.csv and run.json here, each run as it ends", "DIR"},
       {"--force", &force_, "Replace the results that --out already holds"},
       {"--resume", &resume_, "Finish the results that --out already holds"},
       {"--jobs", &jobs_, "Simulations at once; one for each core unless given", "N"},
       {"--memory", &memory_, "Memory that they may take together; all that is free unless given",
        "SIZE"},
       {"--shard", &shard_, "Run only part I, from 1, of N even parts of the sweep", "I/N"}});
  progress_.declare(options);
  trace_options_.declare(options);
}

SweepOptions SweepCommand::sweep_options(const LoadedScenario& loaded) const {
  SweepOptions options{.resources = parse_resources(jobs_, memory_),
                       .shard = shard_.empty() ? loaded.shard : parse_shard(shard_),
                       .folder = folder_,
                       .if_present = parse_if_present(force_, resume_, folder_)};
  options.repeats_saved_runs = resume_ && trace_options_.is_on();
  options.adjust = [this](const Run& run, Point& point) {
    trace_options_.apply(run, point);
    point.platform.records_critical_path = explain_;
  };
  const bool is_lead = Copies{loaded.backend}.is_lead();
  progress_.start(is_lead);
  if (!progress_.quiet && is_lead) options.progress = show_progress;
  return options;
}

std::optional<Results> SweepCommand::results_to_show() {
  const std::filesystem::path source = path_;
  std::error_code absent;
  const bool resumes_itself =
      resume_ && (equivalent(source, folder_, absent) ||
                  equivalent(source, std::filesystem::path{folder_} / record_name, absent));
  if (!resumes_itself || force_ || !scenario_options_.are_absent() || !shard_.empty() ||
      trace_options_.is_on())
    return std::nullopt;
  std::optional<Results> saved = load_finished_by_other_pollab(folder_);
  if (saved) scenario_options_.apply_judging(saved->record.scenario);
  return saved && prepare_to_show(saved->record) ? saved : std::nullopt;
}

int SweepCommand::run() {
  if (std::optional<Results> saved = results_to_show()) {
    if (!Copies{saved->record.backend}.is_lead()) return exit_success;
    return conclude(nullptr, {std::move(*saved), ""}, {});
  }
  Backend backend = scenario_options_.backend();
  // A launcher that cannot be joined is every copy's own fault to report.
  const Copies joined{backend};
  SweepOptions options;
  std::optional<Plan> plan;
  std::string fault;
  try {
    LoadedScenario loaded = scenario_options_.load(path_);
    backend = loaded.backend;
    options = sweep_options(loaded);
    loaded.shard = options.shard;
    plan.emplace(make_plan(std::move(loaded)));
    check_sweep(*plan);
    trace_options_.prepare(*plan, folder_, options.shard);
    if (options.repeats_saved_runs)
      show_notes(
          {"runs that are already saved are simulated again for their traces, and keep their "
           "rows."});
  } catch (const InputError& error) {
    fault = error.what();
  }

  // A launcher kills every copy once one fails, so the others wait until the lead has said why.
  const Copies copies{backend};
  const auto as_lead = [&](auto step) {
    return std::stoi(copies.lead_does([&] { return std::to_string(step()); }));
  };
  if (const int status = as_lead([&] { return report_fault(fault); })) return status;
  if (!fault.empty()) return report_fault(fault);

  const SweepEnd end = run_sweep(*plan, options);
  const auto conclusion = [&] { return conclude(&*plan, end, options.resources); };
  if (!copies.one_has_gone()) return as_lead(conclusion);
  if (copies.is_lead()) {
    conclusion();
  } else {
    report_loss(end.results);
  }
  return exit_run_failed;
}

int SweepCommand::conclude(const Plan* plan, const SweepEnd& end, const Resources& resources) {
  const Results& results = end.results;
  bool passed = results.all_ok();
  only_viewed_ = end.new_rows == 0;
  if (!results.rows.empty()) {
    passed &= present(plan, results, resources);
    std::cout.flush();
    if (explain_) show_notes(notices_of_missing_paths(results));
    show_notes(caveats_of(results));
    show_notes(notices_of_lone_runs(results.record));
  }
  report_failures(results);
  if (!folder_.empty()) note_results_set_aside(folder_);
  if (!end.refusal.empty()) return report_fault(end.refusal);
  if (results.rows.empty()) show_notes({"no run falls to this shard."});
  return passed ? exit_success : exit_run_failed;
}

}  // namespace pollab
