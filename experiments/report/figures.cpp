#include "pollab/experiments/report/figures.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "pollab/engine/counters.hpp"
#include "pollab/experiments/report/breakdowns.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/verdict/score.hpp"
#include "pollab/experiments/workloads/workload.hpp"

namespace pollab {
namespace {

std::string help_on(const std::string& name) {
  const auto column = std::ranges::find(result_columns(), name, &Column::name);
  if (column != result_columns().end()) return column->help;
  const auto counts = device_columns();
  const auto count = std::ranges::find(counts, name, &DeviceColumn::name);
  if (count != counts.end()) return std::string{count->help};
  const auto extras = extra_columns();
  const auto extra = std::ranges::find(extras, name, &ExtraColumn::name);
  return extra == extras.end() ? "" : std::string{extra->help};
}

bool is_part_of_split(const Measure& measure) {
  return std::ranges::any_of(split_parts,
                             [&](const SplitPart& part) { return measure.column == part.column; });
}

std::optional<Score> score_of(const Measure& measure, const ReportedEntry& reported) {
  return make_score(measure, reported.repetitions, reported.entry.timings);
}

std::optional<Ratio> ratio_of(const Score& score, const ReportedEntry& reported,
                              const ReportedEntry& baseline) {
  if (reported.entry.twin == baseline.entry.variant) return std::nullopt;
  const std::optional<Contrast> gap = contrast(score, score_of(score.measure, baseline), 0);
  if (!gap || !gap->ratio) return std::nullopt;
  return &reported.entry == &baseline.entry ? Ratio{} : gap->ratio;
}

void append_figure(Json& list, double value, const std::optional<Interval>& interval) {
  list.push_back(value);
  list.push_back(interval ? Json(interval->low) : Json());
  list.push_back(interval ? Json(interval->high) : Json());
}

Json figure_json(const Measure& measure, const ReportedEntry& reported,
                 const std::optional<ReportedEntry>& baseline) {
  const auto is_held_back = [&](const ReportedEntry& each) {
    return is_part_of_split(measure) && time_split_is_rough(each.record.backend, each.entry.mean);
  };
  const std::optional<Score> score = score_of(measure, reported);
  if (!score) return {};
  if (is_held_back(reported)) return split_json(reported);
  Json list;
  append_figure(list, score->mean, score->interval);
  if (baseline && !is_held_back(*baseline)) {
    if (const std::optional<Ratio> ratio = ratio_of(*score, reported, *baseline))
      append_figure(list, ratio->value, ratio->interval);
  }
  while (list.back().is_null() && list.size() > 1) list.erase(list.size() - 1);
  return list;
}

}  // namespace

std::vector<Measure> charted_measures(const Results& results) {
  std::vector<Measure> measures = all_measures();
  std::set<std::string> others;
  for (const Row& row : results.rows) {
    for (const auto& extra : row.outcome.measurement.extras) others.insert(extra.first);
  }
  for (const Measure& measure : measures) others.erase(measure.column);
  for (const std::string& name : others) {
    const Measure* known = find_measure(name);
    measures.push_back(known != nullptr ? *known : Measure{.column = name});
  }
  std::erase_if(measures, [&](const Measure& measure) {
    return std::ranges::none_of(results.rows,
                                [&](const Row& row) { return value_of(measure, row).has_value(); });
  });
  return measures;
}

Json measure_json(const Measure& measure) {
  Json json = {{"name", measure.column},
               {"label", measure.label},
               {"help", help_on(measure.column)},
               {"is_difference", measure.floor == Measure::Floor::time}};
  if (find_measure(measure.column) != nullptr) json["better"] = better_name(measure.better);
  return json;
}

Json figures_json(const std::vector<Measure>& measures, const ReportedEntry& reported,
                  const std::optional<ReportedEntry>& baseline) {
  return write_each(
      measures, [&](const Measure& measure) { return figure_json(measure, reported, baseline); });
}

}  // namespace pollab
