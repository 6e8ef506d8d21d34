#include "pollab/experiments/results/row_json.hpp"

#include "pollab/experiments/results/json_member.hpp"
#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/results/path/path_json.hpp"

namespace pollab {
namespace {

Json write_optional(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

std::optional<double> read_optional(const JsonMember& json) {
  return json.is_null() ? std::nullopt : std::optional{json.real()};
}

/// JSON has only null for a number that is not finite.
double read_real(const JsonMember& json) {
  return read_optional(json).value_or(std::numeric_limits<double>::quiet_NaN());
}

double read_amount(const JsonMember& json) {
  json.expect(json.is_null() || json.real() >= 0, "a number that is not negative");
  return read_real(json);
}

std::string member_name(const PinnedPart& part) {
  return std::string(part.name) + "_bytes";
}

Json write_footprint(const Footprint& footprint) {
  Json json{{"pinned_bytes", footprint.pinned_bytes}, {"queue_pairs", footprint.queue_pairs}};
  for (const PinnedPart& part : pinned_parts()) {
    if (footprint.*part.member > 0) json[member_name(part)] = footprint.*part.member;
  }
  return json;
}

Footprint read_footprint(const JsonMember& json) {
  Footprint footprint{json.at("pinned_bytes").count(), json.at("queue_pairs").count()};
  for (const PinnedPart& part : pinned_parts()) {
    if (const std::optional<JsonMember> bytes = json.find(member_name(part)))
      footprint.*part.member = bytes->count();
  }
  return footprint;
}

Json write_measurement(const Measurement& measurement) {
  Json counters = Json::object();
  for (const CounterField& field : counter_fields()) {
    counters[std::string(field.name)] = measurement.counters.*field.member;
  }
  Json json{{"time_us", measurement.time_us},
            {"p99_us", measurement.p99_us},
            {"standard_error_us", write_optional(measurement.standard_error_us)},
            {"bandwidth_mb_s", measurement.bandwidth_mb_s},
            {"cpu_busy_fraction", measurement.cpu_busy_fraction},
            {"counters", counters},
            {"rank_time_ps", measurement.rank_time_ps},
            {"footprint", write_footprint(measurement.footprint)},
            {"node_footprint", write_footprint(measurement.node_footprint)},
            {"extras", measurement.extras}};
  if (measurement.seen_from_device) json["seen_from_device"] = true;
  write_path_and_traffic(measurement, json);
  return json;
}

std::optional<double> read_optional_amount(const JsonMember& json) {
  return json.is_null() ? std::nullopt : std::optional{read_amount(json)};
}

Measurement read_measurement(const JsonMember& json) {
  Measurement measurement{.time_us = read_amount(json.at("time_us")),
                          .p99_us = read_amount(json.at("p99_us")),
                          .standard_error_us = read_optional_amount(json.at("standard_error_us")),
                          .bandwidth_mb_s = read_amount(json.at("bandwidth_mb_s")),
                          .cpu_busy_fraction = read_amount(json.at("cpu_busy_fraction")),
                          .rank_time_ps = json.at("rank_time_ps").count(),
                          .footprint = read_footprint(json.at("footprint")),
                          .node_footprint = read_footprint(json.at("node_footprint"))};
  // A job with nothing to do takes no time, but then none of its samples does.
  if (measurement.p99_us > 0)
    json.at("time_us").expect(measurement.time_us > 0, "a number above 0, as p99_us is");
  const JsonMember counters = json.at("counters");
  for (const CounterField& field : counter_fields()) {
    // A row may be older than a counter.
    if (const std::optional<JsonMember> counter = counters.find(std::string(field.name)))
      measurement.counters.*field.member = counter->count();
  }
  for (const auto& [name, value] : json.at("extras").members())
    measurement.extras[name] = read_real(value);
  if (const auto seen = json.find("seen_from_device")) measurement.seen_from_device = seen->flag();
  read_path_and_traffic(json, measurement);
  return measurement;
}

Json write_outcome(const RunOutcome& outcome) {
  Json json{{"status", status_name(outcome.status)},
            {"diagnosis", outcome.diagnosis},
            {"measurement", write_measurement(outcome.measurement)},
            {"ranks_per_node", outcome.ranks_per_node},
            {"exceeded_limit", outcome.exceeded_limit},
            {"crowded", outcome.crowded},
            {"device", outcome.device}};
  if (!outcome.platform_notes.empty()) json["platform_notes"] = outcome.platform_notes;
  if (!outcome.library.empty()) {
    json["library"] = {{"name", outcome.library},
                       {"checksum", outcome.library_checksum},
                       {"blind_to_polling", outcome.blind_to_polling}};
  }
  if (!outcome.notes.empty()) json["notes"] = outcome.notes;
  return json;
}

RunOutcome read_outcome(const JsonMember& json) {
  const std::optional<JsonMember> crowded = json.find("crowded");
  const std::optional<JsonMember> device = json.find("device");
  const std::optional<JsonMember> notes = json.find("platform_notes");
  RunOutcome outcome{json.at("status").enumerator(status_name, JobStatus::error),
                     json.at("diagnosis").text(),
                     read_measurement(json.at("measurement")),
                     json.at("ranks_per_node").count<Rank>(),
                     json.at("exceeded_limit").text(),
                     crowded && crowded->flag(),
                     device ? device->text() : "",
                     notes ? notes->each(&JsonMember::text) : std::vector<std::string>{}};
  if (const std::optional<JsonMember> library = json.find("library")) {
    outcome.library = library->at("name").text();
    outcome.library_checksum = library->at("checksum").text();
    outcome.blind_to_polling = library->at("blind_to_polling").flag();
  }
  if (const auto more = json.find("notes")) outcome.notes = more->each(&JsonMember::text);
  return outcome;
}

Coordinate read_coordinate(const JsonMember& json) {
  return {json.at("text").text(), read_optional(json.at("number"))};
}

Row read_row(const JsonMember& json) {
  return {{json.at("index").count(0, max_runs - 1), json.at("cell").count(0, max_runs - 1),
           json.at("variant").count(), json.at("repetition").count<std::uint32_t>(1)},
          json.at("ranks").count<Rank>(1, max_ranks),
          json.at("coordinates").each(read_coordinate),
          json.at("seed").count(),
          json.at("iterations").count<std::uint32_t>(),
          read_outcome(json.at("outcome"))};
}

}  // namespace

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

std::string rows_to_json(const std::vector<Row>& rows) {
  std::string lines;
  for (const Row& row : rows) lines += row_to_json(row) + '\n';
  return lines;
}

Row row_from_json(std::string_view text) {
  return read_row(JsonMember::parse(text));
}

std::string outcome_to_json(const RunOutcome& outcome) {
  return dump(write_outcome(outcome));
}

RunOutcome outcome_from_json(std::string_view text) {
  return read_outcome(JsonMember::parse(text));
}

RunOutcome outcome_from_json(const JsonMember& json) {
  return read_outcome(json);
}

}  // namespace pollab
