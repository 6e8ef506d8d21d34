#include "pollab/experiments/results/row_settings.hpp"

#include <algorithm>

#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

template <class Parts>
bool any_part_sets(const Parts& parts, const std::string& key) {
  return std::ranges::any_of(
      parts, [&](const auto& part) { return find_assignment(part.settings, key) != nullptr; });
}

SettingValue default_value_of(const std::string& key) {
  static Point defaults;
  static const SettingList settings = [] {
    defaults.workload.steps = {{"any"}};
    SettingList list;
    declare_settings(list, defaults);
    return list;
  }();
  const std::optional<StepKey> own = split_step_key(key);
  return settings.find(own ? key_in_step("any", own->key) : key)->get();
}

SettingValue value_in_row(const RunRecord& record, const Row& row, const std::string& key) {
  const auto resolved = record.settings.find(key);
  if (resolved == record.settings.end()) return default_value_of(key);
  const std::vector<SettingValue>& all = resolved->second;
  if (all.size() == 1 || any_part_sets(record.scenario.rules, key)) return std::ranges::max(all);
  if (const Assignment* own = variants_own(record, row.run.variant, key)) return own->values.at(0);
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    if (record.axes[axis] != key) continue;
    const Coordinate& coordinate = row.coordinates[axis];
    return coordinate.number ? SettingValue{*coordinate.number} : SettingValue{coordinate.text};
  }
  const Assignment* general = find_assignment(record.scenario.settings, key);
  return general != nullptr ? general->values.at(0) : default_value_of(key);
}

}  // namespace

bool is_set_anywhere(const Scenario& scenario, const std::string& key) {
  return find_assignment(scenario.settings, key) != nullptr ||
         any_part_sets(scenario.variants, key) || any_part_sets(scenario.rules, key);
}

std::string text_in_row(const RunRecord& record, const Row& row, const std::string& key) {
  return plain_text(value_in_row(record, row, key));
}

double number_in_row(const RunRecord& record, const Row& row, const std::string& key) {
  return number_of(value_in_row(record, row, key)).value_or(0);
}

std::vector<std::string> workload_prefixes(const RunRecord& record, const Row& row) {
  if (text_in_row(record, row, "workload.pattern") != "steps")
    return {std::string{workload_prefix}};
  std::vector<std::string> prefixes;
  for (const std::string& step : step_names(record.scenario)) {
    std::string prefix = key_in_step(step, workload_prefix);
    if (number_in_row(record, row, prefix + "every") > 0) prefixes.push_back(std::move(prefix));
  }
  return prefixes;
}

bool runs_pattern(const RunRecord& record, const Row& row, std::string_view pattern) {
  return std::ranges::any_of(workload_prefixes(record, row), [&](const std::string& prefix) {
    return text_in_row(record, row, prefix + "pattern") == pattern;
  });
}

}  // namespace pollab
