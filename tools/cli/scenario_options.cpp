#include "pollab/tools/cli/scenario_options.hpp"

#include <fmt/core.h>

#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/scenario/mv2.hpp"
#include "pollab/experiments/scenario/named_plugins.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/reader.hpp"
#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/copies.hpp"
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

}  // namespace

Plan plan_of(LoadedScenario loaded) {
  record_programs(loaded.scenario);
  return {std::move(loaded.scenario), loaded.backend};
}

void ScenarioOptions::declare(OptionList& options) {
  options.insert(options.end(),
                 {{.name = "--backend",
                   .target = &backend_,
                   .help = "Where to run: " + describe_backends(),
                   .value_name = "NAME",
                   .choices = backend_names(all_backends())},
                  {"--set", &overrides_,
                   "Set a key over the scenario, as in ranks=[2,64]; repeatable", "KEY=VALUE"},
                  {"--mv2-env", &mv2_env_, "Let MVAPICH2's MV2_* variables set their keys"},
                  {"--plugin", &plugins_,
                   "Load the polling strategies of a shared library; repeatable", "FILE"},
                  {"--variant", &variants_,
                   "Run only this variant; repeatable, and the first is the baseline", "NAME"}});
}

LoadedScenario ScenarioOptions::load(const std::string& path) const {
  LoadedScenario loaded = read_source(path);
  if (!backend_.empty()) loaded.backend = backend();
  Scenario& scenario = loaded.scenario;
  show_notes_once(add_named_plugins(scenario, plugins_), loaded.backend);
  select_variants(scenario, variants_);
  if (mv2_env_) apply_environment(loaded);
  for (const std::string& text : overrides_) apply_override(scenario, text);
  return loaded;
}

}  // namespace pollab
