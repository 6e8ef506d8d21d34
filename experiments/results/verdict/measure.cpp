#include "pollab/experiments/results/verdict/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

/// These say what was run, or how well it is known, and not how well it went.
constexpr std::string_view not_measures[] = {"repetition",     "status",     "standard_error_us",
                                             "feasible",       "seed",       "note",
                                             "ranks_per_node", "compute_us", "skipped_tests"};

/// The columns for which `measure_by_name` would be wrong or clumsy.
const std::vector<Measure>& declared_measures() {
  using enum Better;
  using Floor = Measure::Floor;
  static const std::vector<Measure> measures = {
      {"time_us", lower, "time", "us"},
      {"p99_us", lower, "99th-percentile time", "us"},
      {"bandwidth_mb_s", higher, "bandwidth", "MB/s"},
      {"cpu_busy_fraction", lower, "CPU use"},
      {"ring_messages", higher, "messages by ring", "", Floor::one},
      {"wake_latency_us", lower, "wake latency", "us", Floor::time},
      {"overlap_fraction", higher, "overlap", "", Floor::one},
      {"fairness", higher, "fairness"},
      {"receiver_not_ready", lower, "retries", "", Floor::one}};
  return measures;
}

/// Names carry their units. A rate is a good, and any other time, size or count is a cost.
Measure measure_by_name(const std::string& column) {
  Measure measure{.column = column,
                  .better = column.ends_with("_per_second") ? Better::higher : Better::lower,
                  .label = boost::replace_all_copy(column, "_", " "),
                  .floor = Measure::Floor::one,
                  .steady = column.starts_with("pinned_") || column.starts_with("queue_pairs_")};
  if (column.ends_with("_us")) {
    boost::replace_last(measure.label, " us", "");
    measure.unit = "us";
  } else if (column.find("_mib") != std::string::npos) {
    boost::replace_last(measure.label, " mib", " memory");
    measure.unit = "MiB";
    measure.floor = Measure::Floor::none;
  }
  return measure;
}

std::vector<Measure> collect_measures() {
  std::vector<Measure> measures;
  const auto add = [&](const std::string& column) {
    if (std::ranges::count(not_measures, column) > 0) return;
    const auto declared = std::ranges::find(declared_measures(), column, &Measure::column);
    measures.push_back(declared == declared_measures().end() ? measure_by_name(column) : *declared);
  };
  for (const Column& column : result_columns()) add(column.name);
  for (const ExtraColumn& extra : extra_columns()) add(std::string(extra.name));
  for (const DeviceColumn& seen : device_columns()) add(std::string(seen.name));
  return measures;
}

[[noreturn]] void refuse_measure(const Judging& judging, const std::string& cause) {
  reject({.key = "measure", .origin = judging.origin}, cause);
}

std::vector<Measure> measures_open_to(const Scenario& scenario) {
  std::vector<Measure> measures = all_measures();
  for (const std::string& step : step_names(scenario)) {
    for (const std::string& column : {mean_column_of_step(step), max_column_of_step(step)})
      measures.push_back({.column = column, .label = column, .unit = "us"});
  }
  return measures;
}

bool may_report(const ExtraColumn& extra, const std::string& pattern) {
  // Any workload can be a step.
  return pattern == "steps" ||
         fmt::format(" {},", extra.pattern).find(" " + pattern + ",") != std::string::npos;
}

}  // namespace

std::string_view better_name(Better better) {
  return better == Better::lower ? "lower" : "higher";
}

const std::vector<Measure>& all_measures() {
  static const std::vector<Measure> measures = collect_measures();
  return measures;
}

const Measure* find_measure(std::string_view column) {
  const auto found = std::ranges::find(all_measures(), column, &Measure::column);
  return found == all_measures().end() ? nullptr : &*found;
}

std::vector<Measure> measures_of(const Scenario& scenario) {
  const std::vector<Measure> open = measures_open_to(scenario);
  std::vector<Measure> measures;
  for (const std::string& name : scenario.judging.measures) {
    if (const auto found = std::ranges::find(open, name, &Measure::column); found != open.end()) {
      measures.push_back(*found);
      continue;
    }
    std::vector<std::string> known;
    for (const Measure& measure : open) known.push_back(measure.column);
    const auto begun = std::ranges::find_if(
        known, [&](const std::string& column) { return column.starts_with(name); });
    refuse_measure(scenario.judging,
                   fmt::format("\"{}\" is not a column that can be better or worse; did you mean "
                               "\"{}\"? `pollab list columns` has them all",
                               name, begun == known.end() ? nearest_name(name, known) : *begun));
  }
  if (measures.empty()) measures.push_back(all_measures().front());
  return measures;
}

std::vector<Measure> measures_of(const Results& results) {
  std::vector<Measure> measures = measures_of(results.record.scenario);
  std::erase_if(measures, [&](const Measure& measure) {
    return std::ranges::none_of(results.rows,
                                [&](const Row& row) { return value_of(measure, row).has_value(); });
  });
  if (measures.empty()) measures.push_back(all_measures().front());
  return measures;
}

void check_measures_are_reported(const Plan& plan) {
  const Scenario& scenario = plan.scenario();
  const Assignment* workload = find_assignment(scenario.settings, "workload.pattern");
  if (workload != nullptr && workload->origin == "--set" &&
      !scenario.judging.origin.starts_with("--"))
    return;
  for (const ExtraColumn& extra : extra_columns()) {
    const auto reports = [&](const SettingValue& pattern) {
      return may_report(extra, plain_text(pattern));
    };
    if (std::ranges::count(scenario.judging.measures, extra.name) == 0 ||
        std::ranges::any_of(plan.settings().at("workload.pattern"), reports))
      continue;
    refuse_measure(scenario.judging,
                   fmt::format("{} comes only from {}; choose another measure, or that "
                               "workload.pattern",
                               extra.name, extra.pattern));
  }
}

std::optional<double> value_of(const Measure& measure, const Row& row) {
  if (row.outcome.status != JobStatus::ok) return std::nullopt;
  const Measurement& measurement = row.outcome.measurement;
  if (measure.is_time()) return measurement.time_us;
  // The column is zero where there is no payload, as in a barrier.
  if (measure.column == "bandwidth_mb_s" && measurement.bandwidth_mb_s == 0) return std::nullopt;
  if (const auto own = measurement.extras.find(measure.column); own != measurement.extras.end())
    return own->second;
  const auto column = std::ranges::find(result_columns(), measure.column, &Column::name);
  if (column == result_columns().end()) return std::nullopt;
  const Field field = column->field(column->name, row);
  if (field.kind != Field::Kind::number) return std::nullopt;
  return std::stod(field.text);
}

std::string show_value(const Measure& measure, double value) {
  const double size = std::abs(value);
  const bool is_whole = measure.is_count() && value == std::round(value);
  const int decimals = size >= 100 || is_whole ? 0 : size >= 10 ? 1 : size >= 0.9995 ? 2 : 3;
  const std::string number = size >= 1e6 && measure.unit.empty()
                                 ? fmt::format("{:.3g} million", value / 1e6)
                                 : fmt::format("{:.{}f}", value, decimals);
  return measure.unit.empty() ? number : number + " " + measure.unit;
}

}  // namespace pollab
