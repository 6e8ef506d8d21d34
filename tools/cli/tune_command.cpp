#include <fmt/core.h>

#include <boost/algorithm/string/trim.hpp>
#include <iostream>

#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/tune/summary.hpp"
#include "pollab/experiments/tune/tables.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/output_files.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/run_options.hpp"
#include "pollab/tools/cli/scenario_options.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

Assignment parse_searched_key(const std::string& text) {
  const std::size_t equals = text.find('=');
  Assignment named{.key = boost::trim_copy(text.substr(0, equals)), .origin = "--search"};
  if (equals != std::string::npos) named = parse_override(text, named.origin);
  return named;
}

class TuneCommand final : public Command {
  void declare(OptionList& options) override {
    options.push_back({"scenario", &path_, "A scenario file", "PATH", true});
    scenario_options_.declare(options);
    options.insert(
        options.end(),
        {{"--limit", &limits_,
          "The worst that a column may be, as in pinned_mib_per_rank=32; repeatable",
          "COLUMN=VALUE"},
         {"--search", &searched_,
          "Search this key, over the listed values if any, in place of the usual ones; repeatable",
          "KEY[=LIST]"},
         {"--trials", &trials_, "Settings to run; a fifth of all, but from 16 to 48, unless given",
          "N"},
         {"--search-seed", &search_seed_, "Decides the optimiser's choices; 1 unless given", "N"},
         {"--no-ranges", &no_ranges_, "Do not simulate again at the ends of the profile's ranges"},
         format_option(format_),
         {"--out", &folder_, "Save best.toml, the tables, the chart and every run here", "DIR"},
         {"--force", &force_, "Replace the search that --out already holds"},
         {"--resume", &resume_, "Use the runs that --out already holds"},
         {"--jobs", &jobs_, "Simulations at once; one for each core unless given", "N"},
         {"--memory", &memory_, "Memory that they may take together; all that is free unless given",
          "SIZE"}});
    progress_.declare(options);
  }

  int run() override {
    LoadedScenario loaded = scenario_options_.load(path_);
    const Copies copies{loaded.backend};
    const tune::Goal goal = goal_of(loaded.scenario);
    const tune::TuningOptions options = tuning_options(copies.is_lead());
    const tune::RunnerOptions saving = runner_options();
    Assignments named;
    for (const std::string& text : searched_) named.push_back(parse_searched_key(text));
    const tune::Study study{std::move(loaded.scenario), loaded.backend, std::move(named)};
    check_measures_are_reported(study.defaults());
    for (const std::string& name : tune::output_names()) {
      if (!folder_.empty())
        check_spares_inputs("--out", std::filesystem::path{folder_} / name, study.whole());
    }
    if (copies.is_lead()) show_notes(study.notes());

    progress_.start(copies.is_lead());
    estimate_by_steps();
    tune::Runner runner{study.whole(), saving};
    const tune::Tuning tuning = tune::run_tuning(study, goal, runner, options);
    // A launcher kills every copy once one fails, so the others wait until the lead has spoken.
    copies.lead_does([&] {
      present(study, goal, tuning);
      runner.write_outputs(tune::outputs_of(study, goal, tuning));
      return std::string{};
    });
    return tuning.best ? exit_success : exit_run_failed;
  }

  [[nodiscard]] tune::Goal goal_of(const Scenario& scenario) const {
    tune::Goal goal{.measures = measures_of(scenario), .tolerance = scenario.judging.tolerance};
    for (const std::string& text : limits_) {
      const tune::Limit limit = tune::parse_limit(text);
      for (const tune::Limit& earlier : goal.limits) {
        if (earlier.measure.column == limit.measure.column)
          throw InputError("--limit: " + limit.measure.column + " is given twice; keep one");
      }
      goal.limits.push_back(limit);
    }
    return goal;
  }

  [[nodiscard]] tune::TuningOptions tuning_options(bool is_lead) const {
    tune::TuningOptions options{.confirmation = {.checks_ranges = !no_ranges_}};
    if (!trials_.empty()) {
      options.trials = static_cast<std::size_t>(
          parse_integer_option("--trials", SettingKind::count, {1, 20'000}, trials_));
    }
    if (!search_seed_.empty()) {
      options.search_seed = static_cast<std::uint32_t>(
          parse_integer_option("--search-seed", SettingKind::count, {0, UINT32_MAX}, search_seed_));
    }
    options.confirmation.progress = [shown = is_lead && !progress_.quiet](std::size_t done,
                                                                          std::size_t all,
                                                                          const std::string& what) {
      if (shown) show_step(done, all, what);
    };
    return options;
  }

  [[nodiscard]] tune::RunnerOptions runner_options() const {
    return {.resources = parse_resources(jobs_, memory_),
            .folder = folder_,
            .if_present = parse_if_present(force_, resume_, folder_)};
  }

  void present(const tune::Study& study, const tune::Goal& goal, const tune::Tuning& tuning) const {
    if (format_ == "table") std::cout << tune::format_tuning(study, goal, tuning);
    if (format_ == "csv") std::cout << format_csv(tune::tabulate_trials(goal, tuning));
    if (format_ == "json") std::cout << format_json(tune::tabulate_tuning(study, goal, tuning));
    std::cout.flush();
    show_notes(tuning.notes);
    if (!tuning.best) return fmt::print(stderr, "pollab: no settings that were tried fit\n");
    show_notes(caveats_of(tuning.confirmation->results));
    if (folder_.empty()) show_notes({"--out DIR would have saved these settings as best.toml."});
  }

  std::string path_;
  ScenarioOptions scenario_options_;
  std::vector<std::string> limits_;
  std::vector<std::string> searched_;
  std::string trials_;
  std::string search_seed_;
  bool no_ranges_ = false;
  std::string format_ = "table";
  std::string folder_;
  bool force_ = false;
  bool resume_ = false;
  std::string jobs_;
  std::string memory_;
  ProgressOptions progress_;
};

}  // namespace

CommandEntry tune_command() {
  return {"tune", "Search for a scenario's best settings, within limits",
          std::make_unique<TuneCommand>()};
}

}  // namespace pollab
