#include "pollab/engine/polling/catalog.hpp"

#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab {

void StrategyCatalog::add(StrategyInfo strategy) {
  for (const StrategyInfo& known : strategies_) {
    if (known.name == strategy.name) {
      throw InputError{"there is already a polling strategy named \"" + strategy.name +
                       "\"; give the new one another name"};
    }
  }
  strategies_.push_back(std::move(strategy));
}

const StrategyInfo& StrategyCatalog::at(std::string_view name) const {
  for (const StrategyInfo& strategy : strategies_) {
    if (strategy.name == name) return strategy;
  }
  std::vector<std::string> names;
  for (const StrategyInfo& strategy : strategies_) names.push_back(strategy.name);
  throw InputError{"there is no polling strategy \"" + std::string{name} + "\"; did you mean \"" +
                   nearest_name(name, names) + "\"?"};
}

void check_schedule(const Schedule& schedule, const std::string& strategy) {
  const auto completion_segments =
      std::count_if(schedule.segments.begin(), schedule.segments.end(),
                    [](const Segment& segment) { return segment.source == Source::completions; });
  if (completion_segments != 1 || schedule.completion_period == 0) {
    throw InputError{"strategy \"" + strategy +
                     "\" does not poll the completion queue once; give its schedule exactly one "
                     "segment of Source::completions, and a completion_period of at least 1"};
  }
}

}  // namespace pollab
