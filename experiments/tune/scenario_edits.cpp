#include "pollab/experiments/tune/scenario_edits.hpp"

#include <algorithm>

#include "pollab/experiments/scenario/environment.hpp"

namespace pollab::tune {

void drop_variants(Scenario& scenario, const std::string& name) {
  std::erase_if(scenario.rules, [&](const Rule& rule) {
    return !rule.variants.empty() && std::ranges::count(rule.variants, name) == 0;
  });
  for (Rule& rule : scenario.rules) rule.variants.clear();
  scenario.variants.clear();
}

void fold_in_variant(Scenario& scenario, const std::string& name) {
  const Variant variant = *std::ranges::find(scenario.variants, name, &Variant::name);
  drop_variants(scenario, name);
  for (const Assignment& own : variant.settings) {
    const auto general = std::ranges::find(scenario.settings, own.key, &Assignment::key);
    if (general == scenario.settings.end()) {
      scenario.settings.push_back(own);
    } else {
      *general = own;
    }
  }
}

void take_lists(Scenario& scenario, Assignments& named) {
  for (Assignment& own : scenario.settings) {
    const auto asked = std::ranges::find(named, own.key, &Assignment::key);
    const bool is_of_library = own.key.starts_with("engine.") || own.key == environment_key;
    if (!own.swept || (asked == named.end() && !is_of_library)) continue;
    if (asked == named.end()) {
      named.push_back(own);
    } else if (asked->values.empty()) {
      *asked = own;
    }
    // A library's defaults are its own. A workload has none worth comparing with.
    own.values.resize(is_of_library ? 0 : 1);
    own.swept = false;
  }
  std::erase_if(scenario.settings, [](const Assignment& own) { return own.values.empty(); });
}

}  // namespace pollab::tune
