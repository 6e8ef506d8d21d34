// The reading half of record_json.hpp.
#include <fmt/core.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/json_member.hpp"
#include "pollab/experiments/results/record_json.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

/// What a record that names no model was simulated with.
constexpr int first_model_version = 1;

/// For a list that older records lack.
std::vector<JsonMember> elements_if_any(const JsonMember& object, const std::string& name) {
  const std::optional<JsonMember> list = object.find(name);
  return list ? list->elements() : std::vector<JsonMember>{};
}

// Scenarios.

std::vector<JsonMember> one_or_several(const JsonMember& json) {
  if (!json.is_list()) return {json};
  std::vector<JsonMember> values = json.elements();
  json.expect(!values.empty(), "at least one value");
  return values;
}

std::vector<SettingValue> read_values(const JsonMember& json) {
  std::vector<SettingValue> values;
  for (const JsonMember& value : one_or_several(json)) values.push_back(value.scalar());
  return values;
}

void read_scenario_into(Scenario& scenario, const JsonMember& json) {
  const auto lists = [&](const JsonMember& object) {
    Assignments all;
    for (const auto& [key, values] : object.members())
      all.push_back({key, read_values(values), values.is_list(), scenario.origin, scenario.folder});
    return all;
  };
  const auto singles = [&](const JsonMember& object) {
    for (const auto& [key, value] : object.members()) value.expect(!value.is_list(), "one value");
    return lists(object);
  };
  scenario.settings = lists(json.at("settings"));
  scenario.variants = json.at("variants").each([&](const JsonMember& variant) {
    return Variant{variant.at("name").text(), singles(variant.at("settings"))};
  });
  scenario.rules = json.at("rules").each([&](const JsonMember& rule) {
    return Rule{rule.at("variants").each(&JsonMember::text),
                lists(rule.at("when")),
                singles(rule.at("above")),
                singles(rule.at("below")),
                rule.at("skip").flag(),
                singles(rule.at("settings"))};
  });
}

void read_inputs_into(Scenario& scenario, const JsonMember& json) {
  scenario.plugins = json.at("plugins").each(&JsonMember::text);
  for (const JsonMember& original : elements_if_any(json, "plugin_originals"))
    scenario.plugin_originals.push_back(original.text());
  scenario.plugin_originals.resize(scenario.plugins.size());
  for (const auto& [name, copy] : json.at("platform_files").members())
    scenario.recorded_platform_files[name] = copy.text();
  if (const std::optional<JsonMember> programs = json.find("programs")) {
    for (const auto& [word, program] : programs->members())
      scenario.recorded_programs[word] = {program.at("original").text(), program.at("copy").text()};
  }
  if (const std::optional<JsonMember> files = json.find("workload_files")) {
    for (const auto& [name, file] : files->members()) {
      scenario.recorded_workload_files[name] = {file.at("path").text(), file.at("checksum").text(),
                                                file.at("ranks").count<Rank>(),
                                                file.at("notes").each(&JsonMember::text)};
    }
  }
}

void read_judging_into(Scenario& scenario, const JsonMember& json) {
  scenario.judging.origin = scenario.origin;
  for (const JsonMember& measure : elements_if_any(json, "measure"))
    scenario.judging.measures.push_back(measure.text());
  if (const std::optional<JsonMember> tolerance = json.find("tolerance")) {
    tolerance->expect(tolerance->real() >= 0 && tolerance->real() <= 1, "a number from 0 to 1");
    scenario.judging.tolerance = tolerance->real();
  }
}

// Profiles and settings.

/// A setting's own default always stands, even if a user could not write it.
SettingValue read_setting_value(const JsonMember& json, const Setting& setting) {
  const SettingValue written = json.scalar();
  if (written == written_form(setting, setting.get())) return setting.get();
  try {
    return setting.parse(written);
  } catch (const InputError& error) {
    json.fail(error.what());
  }
}

Profile read_profile(const JsonMember& json) {
  Profile profile{json.at("name").text(), json.at("description").text(),
                  json.at("calibrated_ranks").count<std::int64_t>(),
                  json.at("calibrated_bytes").count<std::int64_t>()};
  const JsonMember parameters = json.at("parameters");
  for (const Setting& setting : hardware_settings().all()) {
    const std::optional<JsonMember> parameter = parameters.find(setting.key);
    if (!parameter) {
      profile.parameters.push_back(
          {setting.key, setting.get(), Origin::assumed, std::string{left_out_source}});
      continue;
    }
    profile.parameters.push_back({setting.key, read_setting_value(parameter->at("value"), setting),
                                  parameter->at("origin").enumerator(origin_name, Origin::assumed),
                                  parameter->at("source").text()});
    if (const std::optional<JsonMember> range = parameter->find("range")) {
      profile.parameters.back().range = {read_setting_value(range->at("least"), setting),
                                         read_setting_value(range->at("most"), setting)};
    }
  }
  return profile;
}

bool sets_key(Scenario& scenario, const std::string& key) {
  return std::ranges::any_of(assignment_lists(scenario), [&](const Assignments* list) {
    return find_assignment(*list, key) != nullptr;
  });
}

/// A key that is newer than the record gets its default, so that every record has every key.
void read_settings_into(RunRecord& record, const JsonMember& json) {
  for (const auto& [key, values] : json.members()) record.settings[key] = read_values(values);

  Point defaults;
  SettingList settings;
  declare_settings(settings, defaults);
  for (const Setting& setting : settings.all()) {
    const bool is_of_profile = hardware_settings().find(setting.key) != nullptr;
    const Setting& declared = is_of_profile ? *hardware_settings().find(setting.key) : setting;
    std::vector<SettingValue>& values = record.settings[setting.key];
    if (values.empty() && !sets_key(record.scenario, setting.key)) {
      values = {written_form(declared, declared.get())};
      continue;
    }
    values.clear();
    for (const JsonMember& value : one_or_several(json.at(setting.key))) {
      // Only a plug-in knows its strategies' names, and reading loads none.
      values.push_back(setting.key == "engine.polling"
                           ? SettingValue{value.text()}
                           : written_form(declared, read_setting_value(value, declared)));
    }
  }
}

// Records.

VariantLabel read_label(const JsonMember& json, std::size_t variants) {
  VariantLabel label{json.at("name").text(), json.at("unsafe").flag()};
  for (const JsonMember& cell : elements_if_any(json, "unsafe_cells"))
    label.unsafe_cells.insert(cell.count());
  for (const JsonMember& twin : elements_if_any(json, "twins"))
    label.twins[twin.at("cell").count()] = twin.at("variant").count(0, variants - 1);
  return label;
}

void read_sweep_into(RunRecord& record, const JsonMember& json) {
  record.axes = json.at("axes").each(&JsonMember::text);
  const std::vector<JsonMember> labels = json.at("variants").elements();
  for (const JsonMember& label : labels)
    record.variants.push_back(read_label(label, labels.size()));
  for (const JsonMember& ignored : elements_if_any(json, "ignored_keys"))
    record.ignored_keys.push_back({ignored.at("key").text(), ignored.at("where").text()});
  record.total_runs = json.at("runs").count(1, max_runs);
  const JsonMember shard = json.at("shard");
  record.shard.count = shard.at("count").count(1, max_runs);
  record.shard.number = shard.at("number").count(1, record.shard.count);
  record.shard_runs =
      shard.at("runs").count(record.shard.count == 1 ? record.total_runs : 0, record.total_runs);
}

RunRecord read_record(const JsonMember& json, const std::string& origin) {
  const std::optional<JsonMember> model = json.find("model_version");
  RunRecord record{
      .pollab_version = json.at("pollab_version").text(),
      .backend = all_backends().at(json.at("backend").one_of(backend_names(all_backends()))),
      .scenario = {.name = json.at("name").text(),
                   .origin = origin,
                   .folder = json.at("inputs").at("folder").text()},
      .model = model ? model->count<int>(1) : first_model_version};
  read_sweep_into(record, json);
  read_scenario_into(record.scenario, json.at("scenario"));
  read_inputs_into(record.scenario, json.at("inputs"));
  read_judging_into(record.scenario, json);
  read_settings_into(record, json.at("settings"));

  const JsonMember profiles = json.at("profiles");
  for (const auto& [name, profile] : profiles.members())
    record.scenario.recorded_profiles[name] = read_profile(profile);
  for (const SettingValue& name : record.settings.at("platform.profile"))
    std::ignore = profiles.at(plain_text(name));
  return record;
}

/// Ends the message of an InputError from `read` with what to do about damage.
template <class Read>
auto with_remedy_for_damage(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}; put back what pollab wrote, or run the scenario again with "
                    "--force",
                    error.what()));
  }
}

}  // namespace

RunRecord record_from_json(std::string_view text, const std::string& origin) {
  const JsonMember json = with_remedy_for_damage([&] { return JsonMember::parse(text); });
  const int version =
      with_remedy_for_damage([&] { return json.at("format_version").count<int>(); });
  if (version != results_format_version) {
    throw InputError(fmt::format(
        "it has format version {}, and this pollab reads version {}; use the pollab that wrote it",
        version, results_format_version));
  }
  return with_remedy_for_damage([&] { return read_record(json, origin); });
}

}  // namespace pollab
