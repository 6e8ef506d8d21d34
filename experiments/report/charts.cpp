#include "pollab/experiments/report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/report/breakdowns.hpp"
#include "pollab/experiments/report/figures.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/results/likely.hpp"

namespace pollab {
namespace {

/// Without a scale axis, all the cells stand side by side in one chart.
std::vector<Series> charted_series(const Comparison& comparison) {
  if (comparison.scale_axis) return comparison.series;
  Series all;
  for (std::size_t cell = 0; cell < comparison.cells.size(); ++cell) all.cells.push_back(cell);
  return {all};
}

class ChartWriter {
 public:
  ChartWriter(const Results& results, const Comparison& comparison)
      : record_(results.record),
        comparison_(comparison),
        entries_(results),
        measures_(charted_measures(results)) {}

  Json write() {
    Json json = {{"measures", write_each(measures_, measure_json)}};
    for (const Series& series : charted_series(comparison_))
      json["series"].push_back(series_json(series));
    json["maps"] = maps_.json();
    return json;
  }

 private:
  Json series_json(const Series& series) {
    Json json = {{"label", series.label}, {"crossovers", Json::array()}};
    if (comparison_.scale_axis) json["axis"] = record_.axes[*comparison_.scale_axis];
    for (const std::size_t cell : series.cells)
      json["points"].push_back(point_json(comparison_.cells[cell]));
    for (const Crossover& crossover : series.crossovers) {
      json["crossovers"].push_back({{"variant", record_.variants[crossover.variant].shown()},
                                    {"measure", comparison_.measures[crossover.measure].column},
                                    {"before", *crossover.before.number},
                                    {"after", *crossover.after.number},
                                    {"text", describe_place(crossover)}});
    }
    return json;
  }

  Json point_json(const Cell& cell) {
    const std::optional<std::size_t> axis = comparison_.scale_axis;
    std::string label = describe_coordinates(record_.axes, cell.coordinates);
    if (label.empty()) label = fmt::format("ranks={}", cell.entries.front().ranks);
    Json json = {{"label", label}, {"text", axis ? cell.coordinates[*axis].text : label}};
    if (axis) json["x"] = cell.coordinates[*axis].number.value_or(0);
    for (const Entry& entry : cell.entries) json["entries"].push_back(entry_json(cell, entry));
    return json;
  }

  Json entry_json(const Cell& cell, const Entry& entry) {
    const bool ok = entry.status == JobStatus::ok;
    Json json = {{"variant", record_.variants[entry.variant].shown()},
                 {"label", record_.variants[entry.variant].shown_at(cell.number)},
                 {"leads", std::ranges::count(cell.leaders, entry.variant) > 0},
                 {"verdict", ok ? verdict_name(entry.verdict) : status_name(entry.status)},
                 {"note", entry.note}};
    if (!ok) return json;
    const ReportedEntry reported = entries_.at(cell, entry);
    json["figures"] = figures_json(measures_, reported, baseline_of(cell));
    if (const std::optional<Interval> likely = likely_time(record_, mean_row(cell, entry)))
      json["likely_us"] = {{"low", likely->low}, {"high", likely->high}};
    json["split"] = split_json(reported);
    json["pinned"] = pinned_json(reported);
    json["steps"] = steps_json(reported);
    json["path"] = path_scopes_json(reported, comparison_);
    json["map"] = maps_.add(reported);
    return json;
  }

  [[nodiscard]] std::optional<ReportedEntry> baseline_of(const Cell& cell) const {
    const Entry* first = cell.find(0);
    if (first == nullptr || first->status != JobStatus::ok) return std::nullopt;
    return entries_.at(cell, *first);
  }

  const RunRecord& record_;
  const Comparison& comparison_;
  ReportedEntries entries_;
  std::vector<Measure> measures_;
  TrafficMaps maps_;
};

}  // namespace

Json charts_json(const Results& results, const Comparison& comparison) {
  return ChartWriter{results, comparison}.write();
}

}  // namespace pollab
