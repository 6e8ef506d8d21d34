#include "pollab/experiments/results/row_json.hpp"

#include "pollab/experiments/results/json_support.hpp"

namespace pollab {
namespace {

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
  // A row may be older than a counter.
  for (const CounterField& field : counter_fields()) {
    measurement.counters.*field.member =
        json.at("counters").value(std::string(field.name), std::uint64_t{0});
  }
  for (const auto& [name, value] : json.at("extras").items())
    measurement.extras[name] = read_real(value);
  return measurement;
}

Json write_outcome(const RunOutcome& outcome) {
  return {{"status", status_name(outcome.status)},
          {"diagnosis", outcome.diagnosis},
          {"measurement", write_measurement(outcome.measurement)},
          {"ranks_per_node", outcome.ranks_per_node},
          {"exceeded_limit", outcome.exceeded_limit},
          {"crowded", outcome.crowded},
          {"device", outcome.device}};
}

RunOutcome read_outcome(const Json& json) {
  return {read_enumerator(json.at("status"), status_name, JobStatus::error),
          json.at("diagnosis"),
          read_measurement(json.at("measurement")),
          json.at("ranks_per_node"),
          json.at("exceeded_limit"),
          json.value("crowded", false),
          json.value("device", "")};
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
  return parse_with(text, read_row);
}

std::string outcome_to_json(const RunOutcome& outcome) {
  return dump(write_outcome(outcome));
}

RunOutcome outcome_from_json(std::string_view text) {
  return parse_with(text, read_outcome);
}

}  // namespace pollab
