#include "pollab/tools/cli/scenario_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/verdict/measure.hpp"
#include "pollab/experiments/scenario/judging.hpp"
#include "pollab/experiments/scenario/mv2.hpp"
#include "pollab/experiments/scenario/named_plugins.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/plugin_variants.hpp"
#include "pollab/experiments/scenario/reader.hpp"
#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/replay.hpp"
#include "pollab/tools/cli/notes.hpp"

namespace pollab {
namespace {

/// Every copy under a launcher loads the scenario.
void show_notes_once(const std::vector<std::string>& notes, Backend backend) {
  if (!notes.empty() && Copies{backend}.is_lead()) show_notes(notes);
}

LoadedScenario read_source(const std::string& path) {
  if (path.empty()) return {};
  if (!names_recorded_run(path)) return {.scenario = read_scenario(path)};
  RunRecord record = load_record(path);
  show_notes(notices_of_other_model(record));
  return {std::move(record.scenario), record.backend, true, record.shard};
}

void apply_environment(LoadedScenario& loaded) {
  std::vector<std::string> lines = apply_mv2_variables(loaded.scenario, mv2_environment());
  if (lines.empty()) lines.emplace_back("no MV2_ variable is set");
  if (!Copies{loaded.backend}.is_lead()) return;
  for (const std::string& line : lines) fmt::print(stderr, "--mv2-env: {}\n", line);
}

std::string describe_backends() {
  const std::vector<Backend> backends = all_backends();
  std::string text;
  for (const Backend backend : backends) {
    if (!text.empty()) text += backend == backends.back() ? " or " : ", ";
    text += backend->description;
    if (backend == Backend{}) text += " (the default)";
  }
  return text;
}

bool sets_judging_key(const std::string& text) {
  return is_judging_key(parse_override(text).key);
}

}  // namespace

Plan plan_of(LoadedScenario loaded) {
  record_programs(loaded.scenario);
  record_traces(loaded.scenario);
  return {std::move(loaded.scenario), loaded.backend};
}

void ScenarioOptions::declare(OptionList& options) {
  options.insert(
      options.end(),
      {{.name = "--backend",
        .target = &backend_,
        .help = "Where to run: " + describe_backends(),
        .value_name = "NAME",
        .choices = backend_names(all_backends())},
       {"--set", &overrides_, "Set a key over the scenario, as in ranks=[2,64]; repeatable",
        "KEY=VALUE"},
       {"--mv2-env", &mv2_env_, "Let MVAPICH2's MV2_* variables set their keys"},
       {"--plugin", &plugins_, "Load the polling strategies of a shared library; repeatable",
        "FILE"},
       {"--variant", &variants_, "Run only this variant; repeatable, and the first is the baseline",
        "NAME"},
       {"--measure", &measures_,
        "Judge on this column, not the scenario's measure; repeatable, and the first decides",
        "COLUMN"}});
}

bool ScenarioOptions::are_absent() const {
  return backend_.empty() && std::ranges::all_of(overrides_, sets_judging_key) &&
         plugins_.empty() && variants_.empty() && !mv2_env_;
}

void ScenarioOptions::apply_judging(Scenario& scenario) const {
  for (const std::string& text : overrides_) {
    if (sets_judging_key(text)) apply_override(scenario, text);
  }
  if (!measures_.empty()) {
    set_judging_key(
        scenario.judging,
        {.key = "measure", .values = {measures_.begin(), measures_.end()}, .origin = "--measure"});
  }
  // A wrong name is refused before anything runs.
  std::ignore = measures_of(scenario);
}

LoadedScenario ScenarioOptions::load(const std::string& path) const {
  LoadedScenario loaded = read_source(path);
  if (!backend_.empty()) loaded.backend = backend();
  Scenario& scenario = loaded.scenario;
  show_notes_once(add_named_plugins(scenario, plugins_), loaded.backend);
  expand_plugin_variants(scenario);
  select_variants(scenario, variants_);
  if (mv2_env_) apply_environment(loaded);
  for (const std::string& text : overrides_) apply_override(scenario, text);
  apply_judging(scenario);
  return loaded;
}

}  // namespace pollab
