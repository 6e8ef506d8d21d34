// The only file here that knows the JSON library, which is slow to compile.
#include "pollab/experiments/results/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

using Json = nlohmann::ordered_json;

template <class Item, class Write>
Json write_each(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

template <class Read>
auto read_each(const Json& list, Read read) {
  std::vector<decltype(read(list))> items;
  for (const Json& item : list) items.push_back(read(item));
  return items;
}

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class Read>
auto parse_with(std::string_view text, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("it is damaged ({})", error.what()));
  }
}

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

/// The value of an enumeration whose `name_of` is the text, given its last enumerator.
template <class Enum>
Enum read_enumerator(const Json& json, std::string_view (*name_of)(Enum), Enum last) {
  for (int at = 0; at <= static_cast<int>(last); ++at) {
    if (name_of(static_cast<Enum>(at)) == json.get<std::string>()) return static_cast<Enum>(at);
  }
  throw InputError(fmt::format("it is damaged ({} means nothing here)", dump(json)));
}

Profile read_profile(const Json& json) {
  Profile profile{json.at("name"), json.at("description"), json.at("calibrated_ranks"),
                  json.at("calibrated_bytes")};
  for (const Setting& setting : hardware_settings().all()) {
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
            {"platform_files", scenario.recorded_platform_files}}},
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
  for (const auto& [key, values] : json.at("settings").items())
    record.settings[key] = read_values(values);
  return record;
}

// Rows.

Json write_optional(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

std::optional<double> read_optional(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional<double>{json.get<double>()};
}

/// JSON has only null for a number that is not finite.
double read_real(const Json& json) {
  return read_optional(json).value_or(std::numeric_limits<double>::quiet_NaN());
}

Json write_footprint(const Footprint& footprint) {
  return {{"pinned_bytes", footprint.pinned_bytes}, {"queue_pairs", footprint.queue_pairs}};
}

Footprint read_footprint(const Json& json) {
  return {json.at("pinned_bytes"), json.at("queue_pairs")};
}

Json write_measurement(const Measurement& measurement) {
  Json counters = Json::object();
  for (const CounterField& field : counter_fields()) {
    counters[std::string(field.name)] = measurement.counters.*field.member;
  }
  return {{"time_us", measurement.time_us},
          {"p99_us", measurement.p99_us},
          {"standard_error_us", write_optional(measurement.standard_error_us)},
          {"bandwidth_mb_s", measurement.bandwidth_mb_s},
          {"cpu_busy_fraction", measurement.cpu_busy_fraction},
          {"counters", counters},
          {"rank_time_ps", measurement.rank_time_ps},
          {"footprint", write_footprint(measurement.footprint)},
          {"node_footprint", write_footprint(measurement.node_footprint)},
          {"extras", measurement.extras}};
}

Measurement read_measurement(const Json& json) {
  Measurement measurement{.time_us = read_real(json.at("time_us")),
                          .p99_us = read_real(json.at("p99_us")),
                          .standard_error_us = read_optional(json.at("standard_error_us")),
                          .bandwidth_mb_s = read_real(json.at("bandwidth_mb_s")),
                          .cpu_busy_fraction = read_real(json.at("cpu_busy_fraction")),
                          .rank_time_ps = json.at("rank_time_ps"),
                          .footprint = read_footprint(json.at("footprint")),
                          .node_footprint = read_footprint(json.at("node_footprint"))};
  for (const CounterField& field : counter_fields()) {
    measurement.counters.*field.member = json.at("counters").at(std::string(field.name));
  }
  for (const auto& [name, value] : json.at("extras").items())
    measurement.extras[name] = read_real(value);
  return measurement;
}

Json write_outcome(const Outcome& outcome) {
  return {{"status", status_name(outcome.status)},
          {"diagnosis", outcome.diagnosis},
          {"measurement", write_measurement(outcome.measurement)},
          {"ranks_per_node", outcome.ranks_per_node},
          {"exceeded_limit", outcome.exceeded_limit}};
}

Outcome read_outcome(const Json& json) {
  return {read_enumerator(json.at("status"), status_name, JobStatus::error), json.at("diagnosis"),
          read_measurement(json.at("measurement")), json.at("ranks_per_node"),
          json.at("exceeded_limit")};
}

Row read_row(const Json& json) {
  const auto read_coordinate = [](const Json& at) {
    return Coordinate{at.at("text"), read_optional(at.at("number"))};
  };
  return {{json.at("index"), json.at("cell"), json.at("variant"), json.at("repetition")},
          json.at("ranks"),
          read_each(json.at("coordinates"), read_coordinate),
          json.at("seed"),
          json.at("iterations"),
          read_outcome(json.at("outcome"))};
}

}  // namespace

std::string record_to_json(const RunRecord& record) {
  return dump(write_record(record), 2) + '\n';
}

RunRecord record_from_json(std::string_view text, const std::string& origin) {
  return parse_with(text, [&](const Json& json) { return read_record(json, origin); });
}

std::string row_to_json(const Row& row) {
  const auto write_coordinate = [](const Coordinate& at) -> Json {
    return {{"text", at.text}, {"number", write_optional(at.number)}};
  };
  return dump({{"index", row.run.index},
               {"cell", row.run.cell},
               {"variant", row.run.variant},
               {"repetition", row.run.repetition},
               {"ranks", row.ranks},
               {"coordinates", write_each(row.coordinates, write_coordinate)},
               {"seed", row.seed},
               {"iterations", row.iterations},
               {"outcome", write_outcome(row.outcome)}});
}

Row row_from_json(std::string_view text) {
  return parse_with(text, read_row);
}

std::string outcome_to_json(const Outcome& outcome) {
  return dump(write_outcome(outcome));
}

Outcome outcome_from_json(std::string_view text) {
  return parse_with(text, read_outcome);
}

std::string first_difference(const RunRecord& left, const RunRecord& right) {
  for (const Json& change : Json::diff(write_record(left), write_record(right))) {
    const std::string path = change.at("path");
    if (!path.starts_with("/shard/") && !path.starts_with("/inputs/")) return path.substr(1);
  }
  return "";
}

std::string json_string(const std::string& text) {
  return dump(text);
}

}  // namespace pollab
