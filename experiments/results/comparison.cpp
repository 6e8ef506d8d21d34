#include "pollab/experiments/results/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/path/mean_path.hpp"
#include "pollab/experiments/results/series.hpp"
#include "pollab/experiments/results/verdict/standings.hpp"

namespace pollab {
namespace {

Measurement mean_of(const std::vector<const Measurement*>& measurements) {
  Measurement mean;
  if (measurements.empty()) return mean;
  const auto count = static_cast<double>(measurements.size());
  for (const Measurement* each : measurements) {
    mean.p99_us += each->p99_us / count;
    mean.bandwidth_mb_s += each->bandwidth_mb_s / count;
    mean.cpu_busy_fraction += each->cpu_busy_fraction / count;
    for (const auto& [name, value] : each->extras) mean.extras[name] += value / count;
    mean.counters += each->counters;
    mean.seen_from_device |= each->seen_from_device;
    mean.rank_time_ps += each->rank_time_ps;
    mean.footprint.raise_to(each->footprint);
    mean.node_footprint.raise_to(each->node_footprint);
  }
  for (const CounterField& field : counter_fields())
    mean.counters.*field.member /= measurements.size();
  mean.rank_time_ps /= measurements.size();
  return mean;
}

Entry make_entry(const std::vector<const Row*>& repetitions, const std::vector<Measure>& measures,
                 bool is_exact) {
  const Row& first = *repetitions.front();
  Entry entry{.variant = first.run.variant,
              .ranks = first.ranks,
              .ranks_per_node = first.outcome.ranks_per_node,
              .timings = {.simulated = is_exact,
                          .standard_error_us = first.outcome.measurement.standard_error_us,
                          .samples = first.iterations / iterations_per_sample}};
  std::vector<const Measurement*> measurements;
  for (const Row* row : repetitions) {
    const RunOutcome& outcome = row->outcome;
    if (entry.note.empty()) entry.note = note_of(outcome);
    entry.status = std::max(entry.status, outcome.status);
    if (outcome.status != JobStatus::ok) continue;
    entry.feasible &= outcome.exceeded_limit.empty();
    entry.timings.time_us[row->run.repetition] = outcome.measurement.time_us;
    measurements.push_back(&outcome.measurement);
  }
  entry.mean = mean_of(measurements);
  entry.mean.time_us = mean_time_us(entry.timings);
  add_mean_path(measurements, entry.mean);
  for (const Measure& measure : measures)
    entry.scores.push_back(make_score(measure, repetitions, entry.timings));
  entry.contrasts.resize(measures.size());
  return entry;
}

std::size_t deciding_measure(const Cell& cell, std::size_t measures) {
  for (std::size_t measure = 0; measure < measures; ++measure) {
    const auto reports = [&](const Entry& entry) { return entry.scores[measure].has_value(); };
    if (std::ranges::any_of(cell.entries, reports)) return measure;
  }
  return 0;
}

Verdict verdict_of(const Entry& entry, const Entry* baseline) {
  if (!entry.feasible) return Verdict::infeasible;
  if (entry.variant == 0) return Verdict::baseline;
  std::vector<Verdict> verdicts;
  for (const std::optional<Contrast>& each : entry.contrasts) {
    if (each && baseline->feasible) verdicts.push_back(each->verdict);
  }
  return overall_verdict(verdicts);
}

void set_against_baseline(Cell& cell, double tolerance) {
  const Entry* baseline = cell.find(0);
  const bool usable = baseline != nullptr && baseline->status == JobStatus::ok;
  for (Entry& entry : cell.entries) {
    if (entry.status != JobStatus::ok) continue;
    if (entry.variant == 0) {
      if (entry.scores[cell.measure]) entry.ratio = Ratio{};
    } else if (usable && entry.twin != std::size_t{0}) {
      for (std::size_t at = 0; at < entry.scores.size(); ++at)
        entry.contrasts[at] = contrast(entry.scores[at], baseline->scores[at], tolerance);
      if (const auto& deciding = entry.contrasts[cell.measure]) entry.ratio = deciding->ratio;
    }
    entry.verdict = verdict_of(entry, baseline);
  }
}

/// Drops the entries that are behind the best on one measure, and returns that best.
const Entry& keep_leaders(std::vector<const Entry*>& field, const Cell& cell, std::size_t measure,
                          double tolerance) {
  const auto score_of = [&](const Entry* entry) -> const std::optional<Score>& {
    return judged_as(cell, *entry).scores[measure];
  };
  const Entry* best = std::ranges::min(field, {}, [&](const Entry* entry) {
    const std::optional<Score>& score = score_of(entry);
    return score ? score->measure.as_cost(score->mean) : HUGE_VAL;
  });
  std::erase_if(field, [&](const Entry* entry) {
    const std::optional<Contrast> gap = contrast(score_of(entry), score_of(best), tolerance);
    return gap && is_behind(gap->verdict);
  });
  return judged_as(cell, *best);
}

void find_leaders(Cell& cell, std::size_t measures, double tolerance) {
  std::vector<const Entry*> field;
  for (const Entry& entry : cell.entries) {
    if (entry.can_win() && entry.scores[cell.measure]) field.push_back(&entry);
  }
  if (cell.is_moot() || field.empty()) return;
  cell.best = keep_leaders(field, cell, cell.measure, tolerance).variant;
  for (std::size_t measure = cell.measure + 1; measure < measures; ++measure)
    keep_leaders(field, cell, measure, tolerance);
  for (const Entry* entry : field) cell.leaders.push_back(entry->variant);
  cell.winner = std::ranges::min(field, {}, [&](const Entry* entry) {
                  return std::max(distance_from_best(cell, *entry).value_or(0), tolerance);
                })->variant;
}

std::vector<Cell> make_cells(const Results& results, const std::vector<Measure>& measures,
                             double tolerance) {
  std::map<std::size_t, std::map<std::size_t, std::vector<const Row*>>> grouped;
  for (const Row& row : results.rows) grouped[row.run.cell][row.run.variant].push_back(&row);
  const bool is_exact = !varies_by_chance(results.record.backend, results.record.settings);
  std::vector<Cell> cells;
  for (const auto& by_cell : grouped) {
    Cell& cell = cells.emplace_back();
    cell.number = by_cell.first;
    for (const auto& [variant, repetitions] : by_cell.second) {
      cell.coordinates = repetitions.front()->coordinates;
      Entry& entry = cell.entries.emplace_back(make_entry(repetitions, measures, is_exact));
      entry.twin = results.record.variants.at(variant).twin_at(cell.number);
      if (entry.twin && entry.note.empty()) {
        entry.note = "differs from " + results.record.variants.at(*entry.twin).name +
                     " only in keys that have no effect";
      }
    }
    cell.measure = deciding_measure(cell, measures.size());
    set_against_baseline(cell, tolerance);
    find_leaders(cell, measures.size(), tolerance);
  }
  return cells;
}

}  // namespace

bool Entry::is_blind() const {
  return std::ranges::any_of(scores, [](const auto& score) { return score && score->blind; });
}

const Entry* Cell::find(std::size_t variant) const {
  const auto found = std::find_if(entries.begin(), entries.end(), [variant](const Entry& entry) {
    return entry.variant == variant;
  });
  return found == entries.end() ? nullptr : &*found;
}

bool Cell::is_moot() const {
  return entries.size() > 1 &&
         std::all_of(entries.begin() + 1, entries.end(),
                     [&](const Entry& entry) { return entry.twin == entries.front().variant; });
}

const Entry& judged_as(const Cell& cell, const Entry& entry) {
  const Entry* twin = entry.twin ? cell.find(*entry.twin) : nullptr;
  return twin != nullptr && twin->can_win() ? *twin : entry;
}

std::optional<double> distance_from_best(const Cell& cell, const Entry& entry) {
  const std::optional<Score>& score = judged_as(cell, entry).scores[cell.measure];
  if (!cell.best || !entry.can_win() || !score) return std::nullopt;
  const std::optional<Contrast> gap =
      contrast(score, cell.find(*cell.best)->scores[cell.measure], 0);
  return gap ? std::max(gap->distance, 0.0) : 0;
}

Row mean_row(const Cell& cell, const Entry& entry) {
  return {.run = {.variant = entry.variant},
          .ranks = entry.ranks,
          .coordinates = cell.coordinates,
          .outcome = {.status = entry.status,
                      .diagnosis = entry.note,
                      .measurement = entry.mean,
                      .ranks_per_node = entry.ranks_per_node,
                      .exceeded_limit = entry.feasible ? "" : entry.note}};
}

bool keeps_a_leader(const Cell& former, const Cell& present) {
  return former.leaders.empty() ||
         std::ranges::find_first_of(former.leaders, present.leaders) != former.leaders.end();
}

Comparison compare(const Results& results) {
  return compare(results, measures_of(results), results.record.scenario.judging.tolerance);
}

Comparison compare(const Results& results, std::vector<Measure> measures, double tolerance) {
  Comparison comparison{
      .partial = results.partial(), .measures = std::move(measures), .tolerance = tolerance};
  comparison.cells = make_cells(results, comparison.measures, comparison.tolerance);
  comparison.scale_axis = choose_scale_axis(results.record.axes, comparison.cells);
  if (comparison.scale_axis) {
    comparison.series = make_series(results.record, comparison.cells, *comparison.scale_axis);
  }
  if (!comparison.partial)
    comparison.standings =
        make_standings(results.record.variants.size(), comparison.cells, comparison.tolerance);
  return comparison;
}

}  // namespace pollab
