// Gathers the figures; the scripts in page/ lay them out.
#include "pollab/experiments/report/report.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "pollab/experiments/report/charts.hpp"
#include "pollab/experiments/results/comparison_tables.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/results/json_support.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/summary.hpp"

namespace pollab {
namespace {

constexpr const char* page_template =
#include "report_page.inc"
    ;

std::string verdict_text(const RunRecord& record, const Comparison& comparison) {
  if (record.variants.size() == 1) return "There is one variant, so nothing to compare.";
  std::string text;
  for (const FindingGroup& group : findings_of(record, comparison))
    text += '\n' + group.heading + group.sentences;
  return text;
}

/// Or the reason that there are none.
Json standings_json(const RunRecord& record, const Comparison& comparison) {
  if (comparison.partial) return "There are no standings on part of a sweep.";
  if (comparison.standings.empty())
    return "There are no standings, since the variants differ only in keys that have no effect.";
  return Json::parse(format_json(tabulate_standings(record, comparison)));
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
               {"tolerance", comparison.tolerance},
               {"overall", describe_standings(record, comparison)},
               {"standings", standings_json(record, comparison)},
               {"costs", crossover_costs(record, comparison)},
               {"warnings", warnings_about(results)},
               {"settings", settings_json(record)}};
  for (const VariantLabel& variant : record.variants) json["variants"].push_back(variant.shown());
  for (const Measure& measure : comparison.measures) json["judged"].push_back(measure.column);
  json.update(charts_json(results, comparison));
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
