// The writing half of the header; record_reader.cpp has the other.
#include "pollab/experiments/results/record_json.hpp"

#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

// Scenarios.

Json write_value(const SettingValue& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json write_values(const std::vector<SettingValue>& values, bool as_list) {
  return as_list ? write_each(values, write_value) : write_value(values.at(0));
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

// Profiles.

Json write_profile(const Profile& profile) {
  Json parameters = Json::object();
  for (const ProfileParameter& parameter : profile.parameters) {
    parameters[parameter.key] = {{"value", shown_value(parameter)},
                                 {"origin", origin_name(parameter.origin)},
                                 {"source", parameter.source}};
    if (!parameter.range) continue;
    parameters[parameter.key]["range"] = {
        {"least", shown_value({parameter.key, parameter.range->minimum})},
        {"most", shown_value({parameter.key, parameter.range->maximum})}};
  }
  return {{"name", profile.name},
          {"description", profile.description},
          {"calibrated_ranks", profile.calibrated_ranks},
          {"calibrated_bytes", profile.calibrated_bytes},
          {"parameters", parameters}};
}

// Records.

Json write_twins(const VariantLabel& label) {
  Json twins = Json::array();
  for (const auto& [cell, variant] : label.twins)
    twins.push_back({{"cell", cell}, {"variant", variant}});
  return twins;
}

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
  Json workload_files = Json::object();
  for (const auto& [name, file] : scenario.recorded_workload_files) {
    workload_files[name] = {{"path", file.path},
                            {"checksum", file.checksum},
                            {"ranks", file.ranks},
                            {"notes", file.notes}};
  }
  const auto write_label = [](const VariantLabel& label) -> Json {
    return {{"name", label.name},
            {"unsafe", label.unsafe},
            {"unsafe_cells", label.unsafe_cells},
            {"twins", write_twins(label)}};
  };
  const auto write_ignored = [](const IgnoredKey& ignored) -> Json {
    return {{"key", ignored.key}, {"where", ignored.where}};
  };
  return {{"format_version", results_format_version},
          {"pollab_version", record.pollab_version},
          {"model_version", record.model},
          {"name", scenario.name},
          {"backend", backend_name(record.backend)},
          {"seed", settings.value("seed", Json())},
          {"scenario", write_scenario(scenario)},
          {"measure", scenario.judging.measures},
          {"tolerance", scenario.judging.tolerance},
          {"axes", record.axes},
          {"variants", write_each(record.variants, write_label)},
          {"ignored_keys", write_each(record.ignored_keys, write_ignored)},
          {"runs", record.total_runs},
          {"shard",
           {{"number", record.shard.number},
            {"count", record.shard.count},
            {"runs", record.shard_runs}}},
          {"inputs",
           {{"folder", scenario.folder},
            {"plugins", scenario.plugins},
            {"plugin_originals", scenario.plugin_originals},
            {"platform_files", scenario.recorded_platform_files},
            {"programs", programs},
            {"workload_files", workload_files}}},
          {"profiles", profiles},
          {"settings", settings}};
}

/// Without what two parts of one sweep may differ in.
Json write_sweep(const RunRecord& record) {
  Json json = write_record(record);
  for (const char* name : {"shard", "inputs", "model_version", "measure", "tolerance"})
    json.erase(name);
  // These follow from the rest, and older records lack some of them.
  for (const char* name : {"variants", "ignored_keys"}) json.erase(name);
  if (record.backend->capabilities.simulates) return json;
  // A profile that has been fitted again means nothing to a real run.
  json.erase("profiles");
  for (const Setting& setting : hardware_settings().all()) json["settings"].erase(setting.key);
  return json;
}

}  // namespace

std::string record_to_json(const RunRecord& record) {
  return dump(write_record(record), 2) + '\n';
}

std::string first_difference(const RunRecord& left, const RunRecord& right) {
  const Json changes = Json::diff(write_sweep(left), write_sweep(right));
  return changes.empty() ? "" : changes.front().at("path").get<std::string>().substr(1);
}

}  // namespace pollab
