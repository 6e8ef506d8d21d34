#include "pollab/experiments/results/record_json.hpp"

#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

// Scenarios.

Json write_value(const SettingValue& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

SettingValue read_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  return json.get<std::string>();
}

Json write_values(const std::vector<SettingValue>& values, bool as_list) {
  return as_list ? write_each(values, write_value) : write_value(values.at(0));
}

/// Iterating over a lone value visits that value.
std::vector<SettingValue> read_values(const Json& json) {
  if (json.empty()) throw InputError("it is damaged (a key has no value)");
  return read_each(json, read_value);
}

Json write_assignments(const Assignments& assignments) {
  Json object = Json::object();
  for (const Assignment& each : assignments)
    object[each.key] = write_values(each.values, each.swept);
  return object;
}

Json write_scenario(const Scenario& scenario) {
  const auto write_variant = [](const Variant& variant) -> Json {
    return {{"name", variant.name}, {"settings", write_assignments(variant.settings)}};
  };
  const auto write_rule = [](const Rule& rule) -> Json {
    return {{"variants", rule.variants},
            {"when", write_assignments(rule.when)},
            {"above", write_assignments(rule.above)},
            {"below", write_assignments(rule.below)},
            {"skip", rule.skip},
            {"settings", write_assignments(rule.settings)}};
  };
  return {{"settings", write_assignments(scenario.settings)},
          {"variants", write_each(scenario.variants, write_variant)},
          {"rules", write_each(scenario.rules, write_rule)}};
}

void read_scenario_into(Scenario& scenario, const Json& json) {
  const auto assignments = [&](const Json& object) {
    Assignments list;
    for (const auto& [key, values] : object.items()) {
      list.push_back(
          {key, read_values(values), values.is_array(), scenario.origin, scenario.folder});
    }
    return list;
  };
  scenario.settings = assignments(json.at("settings"));
  scenario.variants = read_each(json.at("variants"), [&](const Json& variant) {
    return Variant{variant.at("name"), assignments(variant.at("settings"))};
  });
  scenario.rules = read_each(json.at("rules"), [&](const Json& rule) {
    return Rule{rule.at("variants"),
                assignments(rule.at("when")),
                assignments(rule.at("above")),
                assignments(rule.at("below")),
                rule.at("skip"),
                assignments(rule.at("settings"))};
  });
}

// Profiles.

Json write_profile(const Profile& profile) {
  Json parameters = Json::object();
  for (const ProfileParameter& parameter : profile.parameters) {
    parameters[parameter.key] = {{"value", shown_value(parameter)},
                                 {"origin", origin_name(parameter.origin)},
                                 {"source", parameter.source}};
  }
  return {{"name", profile.name},
          {"description", profile.description},
          {"calibrated_ranks", profile.calibrated_ranks},
          {"calibrated_bytes", profile.calibrated_bytes},
          {"parameters", parameters}};
}

Profile read_profile(const Json& json) {
  Profile profile{json.at("name"), json.at("description"), json.at("calibrated_ranks"),
                  json.at("calibrated_bytes")};
  for (const Setting& setting : hardware_settings().all()) {
    if (!json.at("parameters").contains(setting.key)) {
      profile.parameters.push_back(
          {setting.key, setting.get(), Origin::assumed, "not modelled when this run was saved"});
      continue;
    }
    const Json& parameter = json.at("parameters").at(setting.key);
    profile.parameters.push_back(
        {setting.key, setting.parse(read_value(parameter.at("value"))),
         read_enumerator(parameter.at("origin"), origin_name, Origin::assumed),
         parameter.at("source")});
  }
  return profile;
}

// Records.

Json write_record(const RunRecord& record) {
  const Scenario& scenario = record.scenario;
  Json settings = Json::object();
  for (const auto& [key, values] : record.settings)
    settings[key] = write_values(values, values.size() > 1);
  Json profiles = Json::object();
  for (const auto& [name, profile] : scenario.recorded_profiles)
    profiles[name] = write_profile(profile);
  Json programs = Json::object();
  for (const auto& [word, program] : scenario.recorded_programs)
    programs[word] = {{"original", program.original}, {"copy", program.copy}};
  const auto write_label = [](const VariantLabel& label) -> Json {
    return {{"name", label.name}, {"unsafe", label.unsafe}};
  };
  return {{"format_version", results_format_version},
          {"pollab_version", record.pollab_version},
          {"name", scenario.name},
          {"backend", backend_name(record.backend)},
          {"seed", settings.value("seed", Json())},
          {"scenario", write_scenario(scenario)},
          {"axes", record.axes},
          {"variants", write_each(record.variants, write_label)},
          {"runs", record.total_runs},
          {"shard",
           {{"number", record.shard.number},
            {"count", record.shard.count},
            {"runs", record.shard_runs}}},
          {"inputs",
           {{"folder", scenario.folder},
            {"plugins", scenario.plugins},
            {"platform_files", scenario.recorded_platform_files},
            {"programs", programs}}},
          {"profiles", profiles},
          {"settings", settings}};
}

RunRecord read_record(const Json& json, const std::string& origin) {
  if (json.at("format_version") != results_format_version) {
    throw InputError(
        fmt::format("it has format version {}, and this pollab reads version {}; use "
                    "the pollab that wrote it",
                    dump(json.at("format_version")), results_format_version));
  }
  const Json& shard = json.at("shard");
  const Json& inputs = json.at("inputs");
  RunRecord record{
      .pollab_version = json.at("pollab_version"),
      .backend = backend_named(json.at("backend").get<std::string>()),
      .scenario = {.name = json.at("name"),
                   .origin = origin,
                   .folder = inputs.at("folder"),
                   .plugins = inputs.at("plugins"),
                   .recorded_platform_files = inputs.at("platform_files")},
      .axes = json.at("axes"),
      .variants = read_each(json.at("variants"),
                            [](const Json& label) {
                              return VariantLabel{label.at("name"), label.at("unsafe")};
                            }),
      .total_runs = json.at("runs"),
      .shard_runs = shard.at("runs"),
      .shard = {shard.at("number"), shard.at("count")}};
  if (record.shard.number < 1 || record.shard.number > record.shard.count) {
    throw InputError("it is damaged (there is no such shard)");
  }
  read_scenario_into(record.scenario, json.at("scenario"));
  for (const auto& [name, profile] : json.at("profiles").items()) {
    record.scenario.recorded_profiles[name] = read_profile(profile);
  }
  const Json programs = inputs.value("programs", Json::object());
  for (const auto& [word, program] : programs.items())
    record.scenario.recorded_programs[word] = {program.at("original"), program.at("copy")};
  for (const auto& [key, values] : json.at("settings").items())
    record.settings[key] = read_values(values);
  return record;
}

}  // namespace

std::string record_to_json(const RunRecord& record) {
  return dump(write_record(record), 2) + '\n';
}

RunRecord record_from_json(std::string_view text, const std::string& origin) {
  return parse_with(text, [&](const Json& json) { return read_record(json, origin); });
}

std::string first_difference(const RunRecord& left, const RunRecord& right) {
  for (const Json& change : Json::diff(write_record(left), write_record(right))) {
    const std::string path = change.at("path");
    if (!path.starts_with("/shard/") && !path.starts_with("/inputs/")) return path.substr(1);
  }
  return "";
}

}  // namespace pollab
