#include <fmt/core.h>

#include <iostream>

#include "pollab/experiments/results/comparison_tables.hpp"
#include "pollab/experiments/results/gate.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/path/path_tables.hpp"
#include "pollab/experiments/results/summary.hpp"
#include "pollab/experiments/results/verdict/baseline_tables.hpp"
#include "pollab/experiments/sweep/range_check.hpp"
#include "pollab/experiments/sweep/sensitivity.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/sweep_command.hpp"

namespace pollab {
namespace {

/// For runs that vary by chance, of which one cannot show a difference.
constexpr std::int64_t default_repetitions = 5;

double parse_margin(const std::string& text, const Scenario& scenario) {
  if (!text.ends_with('%')) throw InputError("--fail-if-slower: write a percentage, such as 5%");
  const Setting percent{.kind = SettingKind::real, .unit = "%", .maximum = 1e6};
  const double margin = std::get<double>(parse_option("--fail-if-slower", percent, text)) / 100;
  check_margin_is_reachable(scenario, margin);
  return margin;
}

/// Says on standard error why not.
bool passes(const GateVerdict& verdict) {
  show_notes(verdict.notes);
  for (const std::string& failure : verdict.failures) fmt::print(stderr, "pollab: {}\n", failure);
  return verdict.failures.empty();
}

using Against = std::optional<BaselineComparison>;

Table tabulate_judged_entries(const RangeCheck& check, const Against& against) {
  Table entries = tabulate_entries(check.record, check.comparison);
  add_survival(entries, check);
  if (against) add_baseline_columns(entries, *against);
  return entries;
}

std::vector<NamedTable> tabulate_comparison(const RangeCheck& check, const Against& against) {
  Table crossovers = tabulate_crossovers(check.record, check.comparison);
  add_crossover_ranges(crossovers, check);
  std::vector<NamedTable> tables = {
      {"rows", tabulate_judged_entries(check, against)},
      {"crossovers", crossovers},
      {"standings", tabulate_standings(check.record, check.comparison)}};
  std::ranges::move(tabulate_range_check(check), std::back_inserter(tables));
  tables.emplace_back("measures", tabulate_measures(check.comparison));
  tables.emplace_back("verdicts", tabulate_findings(check.record, check.comparison));
  if (against)
    std::ranges::move(tabulate_baseline(check.record, *against), std::back_inserter(tables));
  return tables;
}

class CompareCommand final : public SweepCommand {
  void declare(OptionList& options) override {
    SweepCommand::declare(options);
    options.insert(
        options.end(),
        {{"--baseline", &baseline_folder_,
          "Also set each variant against its own results, as --out saved them here", "DIR"},
         {"--fail-if-slower", &gate_,
          "Exit with 1 if a variant is infeasible, or clearly worse on a measure by more "
          "than this: than its --baseline, or else than the first variant",
          "PERCENT"},
         {"--no-ranges", &no_ranges_,
          "Do not simulate twice more, at the ends of the parameters' ranges"},
         {"--ranges", &ranges_,
          "Do so even for an MPI program, or for results that were already finished"},
         {"--sensitivity", &sensitivity_,
          "Simulate again with each assumed or fitted cost halved, then doubled"},
         {"--cost", &costs_, "Limit --sensitivity to this key; repeatable", "KEY"}});
  }

  Plan make_plan(LoadedScenario loaded) override {
    check_sensitivity_options(loaded);
    if (ranges_ && no_ranges_) throw InputError("give --ranges or --no-ranges, not both");
    Assignments& settings = loaded.scenario.settings;
    const bool is_settled =
        find_assignment(settings, "repetitions") != nullptr || (resume_ && loaded.is_recorded);
    if (!is_settled && varies_by_chance(loaded.backend, plan_of(loaded).settings())) {
      settings.push_back(
          {.key = "repetitions", .values = {default_repetitions}, .origin = "compare"});
    }
    const Shard shard = loaded.shard;
    Plan plan = plan_of(std::move(loaded));
    check_measures_are_reported(plan);
    if (!baseline_folder_.empty()) {
      // Now, since --out may be about to replace it.
      baseline_ = load_baseline(baseline_folder_);
      check_some_point_pairs(*baseline_, plan);
    }
    if (!gate_.empty()) {
      if (shard.count > 1)
        throw InputError("--fail-if-slower needs the whole sweep, not a --shard");
      margin_ = parse_margin(gate_, plan.scenario());
      baseline_ ? check_gate_can_fail(plan, *baseline_) : check_gate_can_fail(plan);
    }
    return plan;
  }

  bool prepare_to_show(const RunRecord& saved) override {
    if (sensitivity_ || ranges_ || !costs_.empty()) return false;
    if (!baseline_folder_.empty()) baseline_ = load_baseline(baseline_folder_);
    if (gate_.empty()) return true;
    margin_ = parse_margin(gate_, saved.scenario);
    // Where the gate could not fail, making the plan says why.
    return saved.shard.count == 1 && notices_of_lone_runs(saved).empty() &&
           (baseline_ ? notices_of_lone_runs(baseline_->results.record).empty()
                      : saved.variants.size() > 1);
  }

  void check_sensitivity_options(const LoadedScenario& loaded) const {
    for (const std::string& key : costs_) check_is_cost(key);
    if (!sensitivity_ && !costs_.empty()) throw InputError("--cost needs --sensitivity");
    const auto simulates = [](const BackendEntry& entry) { return entry.capabilities.simulates; };
    if (sensitivity_ && (!simulates(*loaded.backend) || loaded.shard.count > 1)) {
      throw InputError("--sensitivity needs " + backend_options(simulates) +
                       ", and the whole sweep rather than a --shard");
    }
  }

  bool present(const Plan* plan, const Results& results, const Resources& resources) override {
    const RunRecord& record = results.record;
    const Comparison comparison = compare(results);
    Against against;
    if (baseline_) against = compare_with_baseline(record, comparison, *baseline_);
    const bool with_trials = sensitivity_ && results.complete();
    const auto ranges = [&] { return check_ranges(plan, results, comparison, resources); };
    const bool with_ranges = !no_ranges_ && record.variants.size() > 1;
    if (format_ == "table") {
      std::cout << format_comparison_summary(record, comparison);
      if (explain_) std::cout << format_explanation(record, comparison);
      if (against) std::cout << format_baseline(record, *against);
      std::cout.flush();
      if (with_ranges) std::cout << format_range_check(ranges()) << std::flush;
      if (with_trials) std::cout << format_trials(run_trials(*plan, results, resources));
    } else if (format_ == "csv" && with_trials) {
      std::cout << format_csv(tabulate_trials(run_trials(*plan, results, resources)));
    } else if (format_ == "csv") {
      const RangeCheck check = ranges();
      Table entries = tabulate_judged_entries(check, against);
      if (explain_) add_path_columns(entries, comparison);
      std::cout << format_csv(entries) << std::flush;
      if (with_ranges) show_notes({summarize_range_check(check)});
    } else {
      std::vector<NamedTable> tables = tabulate_comparison(ranges(), against);
      if (with_trials)
        tables.push_back({"sensitivity", tabulate_trials(run_trials(*plan, results, resources))});
      if (explain_) {
        Table paths = tabulate_critical_paths(record, comparison);
        if (against) add_baseline_differences(paths, *against);
        tables.emplace_back("critical_path", std::move(paths));
      }
      std::cout << format_json(tables);
    }
    std::cout.flush();
    return conclude_judging(record, comparison, against);
  }

  /// Returns whether the gate is passed, if there is one.
  [[nodiscard]] bool conclude_judging(const RunRecord& record, const Comparison& comparison,
                                      const Against& against) const {
    if (against) {
      show_notes(notices_of_baseline(*against));
      return !margin_ || passes(judge_gate(record, comparison, *against, *margin_));
    }
    if (record.variants.size() == 1) {
      show_notes(
          {"there is one variant, so nothing to set against it; add a [[variant]] for each "
           "rival, or name saved results with --baseline."});
    }
    return !margin_ || passes(judge_gate(record, comparison, *margin_));
  }

  [[nodiscard]] std::string reason_to_skip_ranges(const Results& results,
                                                  const Corners& corners) const {
    const RunRecord& record = results.record;
    if (no_ranges_) return "--no-ranges was given";
    if (record.variants.size() == 1) return "there is one variant";
    if (std::string obstacle = obstacle_to_range_check(results); !obstacle.empty()) return obstacle;
    if (corners.varied.empty())
      return corners.held.empty() ? "the profile gives none"
                                  : "you set each parameter that has one";
    if (ranges_) return "";
    if (only_viewed_) return "these saved results are only shown; --ranges simulates them again";
    if (std::ranges::count(record.settings.at("workload.pattern"), SettingValue{"program"}) > 0)
      return "the program would print and write its files again; --ranges allows that";
    return "";
  }

  [[nodiscard]] RangeCheck check_ranges(const Plan* plan, const Results& results,
                                        const Comparison& comparison,
                                        const Resources& resources) const {
    RangeCheck check{.record = results.record,
                     .comparison = comparison,
                     .corners = choose_corners(results.record, comparison)};
    check.obstacle = reason_to_skip_ranges(results, check.corners);
    if (!check.obstacle.empty()) return check;
    try {
      run_corners(check.corners, *plan, results, resources, [&](std::size_t done, std::size_t all) {
        if (!progress_.quiet)
          show_step(done, all, "at the ends of the ranges (--no-ranges skips this)");
      });
    } catch (const InputError& error) {
      check.obstacle = error.what();
    }
    return check;
  }

  [[nodiscard]] std::vector<Trial> run_trials(const Plan& plan, const Results& results,
                                              const Resources& resources) const {
    const std::vector<std::string> keys = costs_.empty() ? uncertain_costs(results.record) : costs_;
    estimate_by_steps();
    std::vector<Trial> trials;
    for (const std::string& key : keys) {
      for (const double factor : {0.5, 2.0}) {
        trials.push_back(run_trial(plan, results, key, factor, resources));
        if (!progress_.quiet)
          show_step(trials.size(), 2 * keys.size(), fmt::format("{} times {}", key, factor));
      }
    }
    return trials;
  }

  std::string baseline_folder_;
  std::optional<Baseline> baseline_;
  std::string gate_;
  std::optional<double> margin_;
  bool no_ranges_ = false;
  bool ranges_ = false;
  bool sensitivity_ = false;
  std::vector<std::string> costs_;
};

}  // namespace

CommandEntry compare_command() {
  return {"compare", "Run a scenario, and set each variant against the first",
          std::make_unique<CompareCommand>()};
}

}  // namespace pollab
