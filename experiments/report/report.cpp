// Gathers the figures; the scripts in page/ lay them out.
#include "pollab/experiments/report/report.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/results/likely.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/summary.hpp"

namespace pollab {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* page_template =
#include "report_page.inc"
    ;

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json{{"low", interval->low}, {"high", interval->high}} : Json{};
}

Json time_split_json(const Measurement& mean) {
  const auto part_us = [&](std::uint64_t picoseconds) {
    return mean.time_us * static_cast<double>(picoseconds) / static_cast<double>(mean.rank_time_ps);
  };
  const Counters& spent = mean.counters;
  return {{"polling", part_us(spent.polling_ps)},     {"matching", part_us(spent.matching_ps)},
          {"copying", part_us(spent.copying_ps)},     {"posting", part_us(spent.posting_ps)},
          {"computing", part_us(spent.computing_ps)}, {"sleeping", part_us(spent.sleeping_ps)}};
}

Json figures_json(Backend backend, const Entry& entry) {
  const Counters& counters = entry.mean.counters;
  return {
      {"time_us", entry.mean.time_us},
      {"interval_us", interval_json(interval_of_mean(entry.timings))},
      {"split_us", time_split_is_rough(backend, entry.mean) ? Json{} : time_split_json(entry.mean)},
      {"pinned_mib", mebibytes(entry.mean.footprint.pinned_bytes)},
      {"empty_ring_probes", counters.empty_ring_probes},
      {"fallback_no_ring", counters.fallback_no_ring},
      {"fallback_ring_full", counters.fallback_ring_full},
      {"fallback_too_big", counters.fallback_too_big}};
}

Json entry_json(const RunRecord& record, const Cell& cell, const Entry& entry) {
  const bool ok = entry.status == JobStatus::ok;
  Json json = {{"variant", record.variants[entry.variant].shown()},
               {"label", record.variants[entry.variant].shown_at(cell.number)},
               {"leads", std::ranges::count(cell.leaders, entry.variant) > 0},
               {"verdict", ok ? verdict_name(entry.verdict) : status_name(entry.status)},
               {"note", entry.note}};
  if (ok) {
    json["figures"] = figures_json(record.backend, entry);
    json["figures"]["likely_us"] = interval_json(likely_time(record, mean_row(cell, entry)));
  }
  if (entry.ratio) {
    json["ratio"] = entry.ratio->value;
    json["ratio_interval"] = interval_json(entry.ratio->interval);
  }
  return json;
}

Json point_json(const RunRecord& record, const Cell& cell, std::optional<std::size_t> axis) {
  std::string label = describe_coordinates(record.axes, cell.coordinates);
  if (label.empty()) label = fmt::format("ranks={}", cell.entries.front().ranks);
  Json json = {{"label", label}, {"text", axis ? cell.coordinates[*axis].text : label}};
  if (axis) json["x"] = cell.coordinates[*axis].number.value_or(0);
  for (const Entry& entry : cell.entries)
    json["entries"].push_back(entry_json(record, cell, entry));
  return json;
}

Json series_json(const RunRecord& record, const Comparison& comparison, const Series& series) {
  Json json = {{"label", series.label}, {"crossovers", Json::array()}};
  if (comparison.scale_axis) json["axis"] = record.axes[*comparison.scale_axis];
  for (const std::size_t cell : series.cells)
    json["points"].push_back(point_json(record, comparison.cells[cell], comparison.scale_axis));
  for (const Crossover& crossover : series.crossovers) {
    json["crossovers"].push_back({{"variant", record.variants[crossover.variant].shown()},
                                  {"before", *crossover.before.number},
                                  {"after", *crossover.after.number},
                                  {"text", describe_place(crossover)}});
  }
  return json;
}

/// Without a scale axis, all the cells stand side by side in one chart.
std::vector<Series> charted_series(const Comparison& comparison) {
  if (comparison.scale_axis) return comparison.series;
  Series all;
  for (std::size_t cell = 0; cell < comparison.cells.size(); ++cell) all.cells.push_back(cell);
  return {all};
}

std::string verdict_text(const RunRecord& record, const Comparison& comparison) {
  if (record.variants.size() == 1) return "There is one variant, so nothing to compare.";
  std::string text;
  for (const FindingGroup& group : findings_of(record, comparison))
    text += '\n' + group.heading + group.sentences;
  return text;
}

std::vector<std::string> warnings_about(const Results& results) {
  std::vector<std::string> warnings = notices_about(results);
  std::ranges::move(notices_of_lone_runs(results.record), std::back_inserter(warnings));
  if (!results.all_ok()) warnings.emplace_back("some runs failed: see the table of every point.");
  return warnings;
}

/// An overlay pairs points by their swept keys alone.
std::string warning_of_unlike_settings(const RunRecord& one, const RunRecord& other) {
  std::vector<std::string> keys;
  for (const auto& [key, values] : one.settings) {
    const bool is_of_job =
        key == "ranks" || key.starts_with("workload.") || key.starts_with("engine.");
    const bool is_paired =
        std::ranges::count(one.axes, key) > 0 && std::ranges::count(other.axes, key) > 0;
    const auto found = other.settings.find(key);
    if (is_of_job && !is_paired && found != other.settings.end() &&
        !std::ranges::is_permutation(values, found->second))
      keys.push_back(key);
  }
  if (keys.empty()) return "";
  return fmt::format("the two folders differ in {}, so their curves may not be comparable.",
                     fmt::join(keys, ", "));
}

std::string devices_of(const Results& results) {
  std::set<std::string> devices;
  for (const Row& row : results.rows) devices.insert(row.outcome.device);
  devices.erase("");
  return fmt::to_string(fmt::join(devices, ". "));
}

Json setting_json(const std::string& scope, const std::string& key,
                  const std::vector<SettingValue>& values) {
  std::string text;
  for (const SettingValue& value : values) text += (text.empty() ? "" : ", ") + plain_text(value);
  return Json::array({scope, key, text});
}

Json settings_json(const RunRecord& record) {
  Json json = Json::array();
  for (const Variant& variant : record.scenario.variants) {
    for (const Assignment& assignment : variant.settings)
      json.push_back(setting_json(variant.name, assignment.key, assignment.values));
  }
  for (const auto& [key, values] : record.settings) json.push_back(setting_json("", key, values));
  return json;
}

Json run_json(const Results& results, const std::string& where) {
  const RunRecord& record = results.record;
  const Comparison comparison = compare(results);
  Json json = {{"name", record.scenario.name},
               {"where", where},
               {"heading", format_heading(record)},
               {"version", record.pollab_version},
               {"devices", devices_of(results)},
               {"verdict", verdict_text(record, comparison)},
               {"costs", crossover_costs(record, comparison)},
               {"warnings", warnings_about(results)},
               {"settings", settings_json(record)}};
  for (const VariantLabel& variant : record.variants) json["variants"].push_back(variant.shown());
  for (const Series& series : charted_series(comparison))
    json["series"].push_back(series_json(record, comparison, series));
  return json;
}

}  // namespace

std::string format_report(const std::vector<ReportedRun>& runs) {
  const bool same_backend =
      runs.size() > 1 && runs[0].results.record.backend == runs[1].results.record.backend;
  Json json;
  for (const auto& [folder, results] : runs) {
    const Backend backend = results.record.backend;
    const std::string where =
        backend == reference_simulator() ? "simulated" : backend_name(backend);
    json.push_back(run_json(results, same_backend ? folder : where));
  }
  if (runs.size() > 1) {
    const std::string unlike =
        warning_of_unlike_settings(runs[0].results.record, runs[1].results.record);
    if (!unlike.empty()) json.back()["warnings"].push_back(unlike);
  }
  std::string data = json.dump(-1, ' ', true, Json::error_handler_t::replace);
  // Or a name could close the script element that holds it.
  boost::replace_all(data, "<", "\\u003c");
  return boost::replace_last_copy(std::string{page_template}, "RUNS_AS_JSON", data);
}

}  // namespace pollab
