#include "pollab/experiments/results/verdict/setting_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

std::string join_values(const std::vector<SettingValue>& values) {
  std::set<std::string> texts;
  for (const SettingValue& value : values) texts.insert(plain_text(value));
  return fmt::to_string(fmt::join(texts, " or "));
}

/// Where a key is set for some points, its value at the others.
std::string unset_value(const RunRecord& record, const std::string& key) {
  if (const Setting* of_profile = hardware_settings().find(key)) {
    std::vector<SettingValue> values;
    for (const Profile* profile : profiles_in_use(record))
      values.push_back(written_form(*of_profile, profile->at(key).value));
    return join_values(values);
  }
  Point defaults;
  SettingList settings;
  declare_settings(settings, defaults);
  const Setting* setting = settings.find(key);
  return setting == nullptr ? "its default" : plain_text(written_form(*setting, setting->get()));
}

/// As in ", but 16 where workload.delay=500 ms". Empty if no rule sets the key.
std::string exceptions_by_rule(const RunRecord& record, std::size_t variant,
                               const std::string& key) {
  std::string text;
  for (const Rule& rule : record.scenario.rules) {
    const Assignment* own = find_assignment(rule.settings, key);
    const bool is_for_variant =
        rule.variants.empty() ||
        std::ranges::count(rule.variants, record.variants[variant].name) > 0;
    if (own == nullptr || !is_for_variant) continue;
    std::vector<std::string> conditions;
    for (const auto& [sign, list] :
         {std::pair{'=', &rule.when}, {'>', &rule.above}, {'<', &rule.below}}) {
      for (const Assignment& each : *list)
        conditions.push_back(each.key + sign + join_values(each.values));
    }
    text += fmt::format(" but {}{}{}", join_values(own->values),
                        conditions.empty() ? "" : " where ", fmt::join(conditions, " and "));
  }
  return text;
}

void add_changes_of_key(std::vector<SettingChange>& changes, const RunRecord& saved,
                        const RunRecord& present, const std::string& key) {
  const bool is_swept =
      std::ranges::count(saved.axes, key) > 0 || std::ranges::count(present.axes, key) > 0;
  const auto text_of = [&](const RunRecord& record, std::size_t variant) -> std::string {
    if (is_swept && variants_own(record, variant, key) == nullptr)
      return "as swept" + exceptions_by_rule(record, variant, key);
    const std::string value = setting_of_variant(record, variant, key);
    return (value.empty() ? "unset" : value) + exceptions_by_rule(record, variant, key);
  };
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> variants_by_change;
  for (std::size_t variant = 0; variant < present.variants.size(); ++variant) {
    const std::string& name = present.variants[variant].name;
    const auto former = std::ranges::find(saved.variants, name, &VariantLabel::name);
    if (former == saved.variants.end()) continue;
    const auto position = static_cast<std::size_t>(former - saved.variants.begin());
    variants_by_change[{text_of(saved, position), text_of(present, variant)}].push_back(name);
  }
  for (const auto& [values, variants] : variants_by_change) {
    if (values.first == values.second) continue;
    changes.push_back({key, values.first, values.second,
                       variants_by_change.size() == 1 ? std::vector<std::string>{} : variants});
  }
}

}  // namespace

std::string setting_of_variant(const RunRecord& record, std::size_t variant,
                               const std::string& key) {
  const Assignment* given = variants_own(record, variant, key);
  if (given == nullptr) given = find_assignment(record.scenario.settings, key);
  if (given != nullptr) return join_values(given->values);
  if (is_set_anywhere(record.scenario, key)) return unset_value(record, key);
  const auto resolved = record.settings.find(key);
  return resolved == record.settings.end() ? "" : join_values(resolved->second);
}

std::vector<SettingChange> setting_changes(const RunRecord& saved, const RunRecord& present) {
  std::vector<SettingChange> changes;
  const auto add = [&](const char* what, const std::string& before, const std::string& after) {
    if (before != after) changes.push_back({what, before, after});
  };
  add("backend", backend_name(saved.backend), backend_name(present.backend));
  add("pollab_version", saved.pollab_version, present.pollab_version);
  const bool simulated =
      saved.backend->capabilities.simulates && present.backend->capabilities.simulates;
  if (simulated) add("model_version", std::to_string(saved.model), std::to_string(present.model));

  std::vector<std::string> keys;
  for (const auto& setting : present.settings) keys.push_back(setting.first);
  for (const auto& setting : saved.settings) {
    if (!present.settings.contains(setting.first)) keys.push_back(setting.first);
  }
  const auto is_users = [&](const std::string& key) {
    return is_set_anywhere(saved.scenario, key) || is_set_anywhere(present.scenario, key);
  };
  std::stable_partition(keys.begin(), keys.end(), is_users);
  // Another profile's parameters differ as a matter of course.
  const bool same_profiles =
      saved.settings.at("platform.profile") == present.settings.at("platform.profile");
  for (const std::string& key : keys) {
    if (hardware_settings().find(key) == nullptr || (simulated && (same_profiles || is_users(key))))
      add_changes_of_key(changes, saved, present, key);
  }
  return changes;
}

}  // namespace pollab
