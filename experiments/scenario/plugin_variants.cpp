#include "pollab/experiments/scenario/plugin_variants.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <span>

#include "pollab/job/plugins.hpp"

namespace pollab {
namespace {

constexpr const char* placeholder = "{plugin}";

/// Null unless it holds the placeholder.
const Assignment* open_strategy_of(const Variant& variant) {
  const Assignment* polling = find_assignment(variant.settings, "engine.polling");
  return polling != nullptr && plain_text(polling->values.front()) == placeholder ? polling
                                                                                  : nullptr;
}

Variant filled_in(Variant variant, const std::string& strategy) {
  boost::replace_all(variant.name, placeholder, strategy);
  std::ranges::find(variant.settings, "engine.polling", &Assignment::key)->values = {strategy};
  return variant;
}

}  // namespace

void expand_plugin_variants(Scenario& scenario) {
  if (std::ranges::none_of(scenario.variants, open_strategy_of)) return;
  const auto catalog = load_strategies(scenario.plugins);
  const auto added = std::span{catalog->all()}.subspan(builtin_strategies().all().size());

  std::vector<Variant> variants;
  for (const Variant& variant : scenario.variants) {
    const Assignment* polling = open_strategy_of(variant);
    if (polling == nullptr) {
      variants.push_back(variant);
      continue;
    }
    for (const StrategyInfo& strategy : added) {
      Variant own = filled_in(variant, strategy.name);
      const auto has_its_name = [&](const Variant& other) { return other.name == own.name; };
      if (std::ranges::any_of(variants, has_its_name) ||
          std::ranges::any_of(scenario.variants, has_its_name)) {
        reject(*polling, "two variants would be called " + own.name + "; put " + placeholder +
                             " in this one's name, with a word of its own");
      }
      variants.push_back(std::move(own));
    }
  }
  if (variants.empty()) {
    reject(*open_strategy_of(scenario.variants.front()),
           "every variant is a plug-in's, and there is none; add --plugin FILE");
  }
  scenario.variants = std::move(variants);
}

}  // namespace pollab
