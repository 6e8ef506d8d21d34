#include "pollab/experiments/tune/environment.hpp"

#include <algorithm>

#include "pollab/experiments/scenario/environment.hpp"

namespace pollab::tune {
namespace {

void set_in_list(Assignments& assignments, const std::string& name, const std::string& value) {
  const auto list = std::ranges::find(assignments, environment_key, &Assignment::key);
  if (list == assignments.end()) return;
  for (SettingValue& text : list->values) {
    std::vector<std::string> variables = parse_environment(plain_text(text));
    std::erase_if(variables, [&](const std::string& each) { return each.starts_with(name + '='); });
    variables.push_back(name + '=' + value);
    text = environment_text(variables);
  }
}

}  // namespace

std::optional<std::string> variable_in(const std::string& key) {
  const std::string prefix = std::string{environment_key} + '.';
  return key.starts_with(prefix) ? std::optional{key.substr(prefix.size())} : std::nullopt;
}

std::string key_that_holds(const std::string& key) {
  return variable_in(key) ? std::string{environment_key} : key;
}

std::optional<std::string> value_of_variable(const Scenario& scenario, const std::string& name) {
  const auto has_list = [](const Rule& rule) {
    return find_assignment(rule.settings, environment_key) != nullptr;
  };
  const Assignment* list = find_assignment(scenario.settings, environment_key);
  if (list == nullptr || std::ranges::any_of(scenario.rules, has_list)) return std::nullopt;
  for (const std::string& variable : parse_environment(plain_text(list->values.front()))) {
    if (variable.starts_with(name + '=')) return variable.substr(name.size() + 1);
  }
  return std::nullopt;
}

void set_variable(Scenario& scenario, const std::string& name, const std::string& value) {
  if (find_assignment(scenario.settings, environment_key) == nullptr) {
    scenario.settings.push_back(
        {.key = std::string{environment_key}, .values = {std::string{}}, .origin = "--search"});
  }
  set_in_list(scenario.settings, name, value);
  for (Rule& rule : scenario.rules) set_in_list(rule.settings, name, value);
}

}  // namespace pollab::tune
