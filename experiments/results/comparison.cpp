#include "pollab/experiments/results/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/series.hpp"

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
    mean.rank_time_ps += each->rank_time_ps;
    mean.footprint.raise_to(each->footprint);
    mean.node_footprint.raise_to(each->node_footprint);
  }
  for (const CounterField& field : counter_fields())
    mean.counters.*field.member /= measurements.size();
  mean.rank_time_ps /= measurements.size();
  return mean;
}

Entry make_entry(const std::vector<const Row*>& repetitions, bool is_exact) {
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
  return entry;
}

Verdict verdict_of(const Entry& entry, const Entry* baseline) {
  if (!entry.feasible) return Verdict::infeasible;
  if (entry.variant == 0) return Verdict::baseline;
  if (!entry.ratio || !baseline->feasible) return Verdict::not_compared;
  if (!entry.ratio->clear) return Verdict::unclear;
  return entry.ratio->value < 1 ? Verdict::faster : Verdict::slower;
}

void set_against_baseline(Cell& cell) {
  const Entry* baseline = cell.find(0);
  const bool usable = baseline != nullptr && baseline->status == JobStatus::ok;
  for (Entry& entry : cell.entries) {
    if (entry.status != JobStatus::ok) continue;
    if (entry.variant == 0) {
      entry.ratio = Ratio{};
    } else if (usable && entry.twin != std::size_t{0}) {
      entry.ratio = paired_ratio(entry.timings, baseline->timings);
    }
    entry.verdict = verdict_of(entry, baseline);
  }
}

/// The entry whose times decide where this one stands.
const Entry& judged_as(const Cell& cell, const Entry& entry) {
  const Entry* twin = entry.twin ? cell.find(*entry.twin) : nullptr;
  return twin != nullptr && twin->can_win() ? *twin : entry;
}

void find_leaders(Cell& cell) {
  if (cell.is_moot()) return;
  const Entry* best = nullptr;
  for (const Entry& entry : cell.entries) {
    const Entry& judged = judged_as(cell, entry);
    if (entry.can_win() && (best == nullptr || judged.mean.time_us < best->mean.time_us))
      best = &judged;
  }
  if (best == nullptr) return;
  cell.winner = best->variant;
  for (const Entry& entry : cell.entries) {
    if (!entry.can_win()) continue;
    const std::optional<Ratio> behind = paired_ratio(judged_as(cell, entry).timings, best->timings);
    if (!behind || !behind->clear || behind->value < 1) cell.leaders.push_back(entry.variant);
  }
}

std::vector<Cell> make_cells(const Results& results) {
  std::map<std::size_t, std::map<std::size_t, std::vector<const Row*>>> grouped;
  for (const Row& row : results.rows) grouped[row.run.cell][row.run.variant].push_back(&row);
  const bool is_exact = !varies_by_chance(results.record.backend, results.record.settings);
  std::vector<Cell> cells;
  for (const auto& by_cell : grouped) {
    Cell& cell = cells.emplace_back();
    cell.number = by_cell.first;
    for (const auto& [variant, repetitions] : by_cell.second) {
      cell.coordinates = repetitions.front()->coordinates;
      Entry& entry = cell.entries.emplace_back(make_entry(repetitions, is_exact));
      entry.twin = results.record.variants.at(variant).twin_at(cell.number);
      if (entry.twin && entry.note.empty()) {
        entry.note = "differs from " + results.record.variants.at(*entry.twin).name +
                     " only in keys that have no effect";
      }
    }
    set_against_baseline(cell);
    find_leaders(cell);
  }
  return cells;
}

Standing standing_of(std::size_t variant, const std::vector<Cell>& cells) {
  Standing standing{.variant = variant};
  double log_sum = 0;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = cells[at];
    const Entry* entry = cell.find(variant);
    if (entry == nullptr || cell.is_moot()) continue;
    standing.most_pinned_bytes =
        std::max(standing.most_pinned_bytes, entry->mean.footprint.pinned_bytes);
    if (!entry->can_win()) {
      ++standing.cells_failed;
      continue;
    }
    const double best_us = cell.find(*cell.winner)->mean.time_us;
    const double ratio = best_us > 0 ? judged_as(cell, *entry).mean.time_us / best_us : 1;
    log_sum += std::log(ratio);
    ++standing.cells_counted;
    standing.cells_led +=
        static_cast<std::size_t>(std::count(cell.leaders.begin(), cell.leaders.end(), variant));
    if (ratio - 1 > standing.worst_distance) {
      standing.worst_distance = ratio - 1;
      standing.worst_cell = at;
    }
  }
  if (standing.cells_counted > 0) {
    standing.mean_distance = std::expm1(log_sum / static_cast<double>(standing.cells_counted));
  }
  return standing;
}

std::vector<Standing> make_standings(std::size_t variants, const std::vector<Cell>& cells) {
  std::vector<Standing> standings;
  for (std::size_t variant = 0; variant < variants; ++variant) {
    const Standing standing = standing_of(variant, cells);
    if (standing.cells_counted + standing.cells_failed > 0) standings.push_back(standing);
  }
  std::stable_sort(standings.begin(), standings.end(), [](const auto& left, const auto& right) {
    return std::pair{left.cells_failed, left.mean_distance} <
           std::pair{right.cells_failed, right.mean_distance};
  });
  return standings;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view names[] = {
      "baseline", "faster", "slower", "no clear difference", "infeasible", "not compared"};
  return names[static_cast<std::size_t>(verdict)];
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
  Comparison comparison{.cells = make_cells(results), .partial = results.partial()};
  comparison.scale_axis = choose_scale_axis(results.record.axes, comparison.cells);
  if (comparison.scale_axis) {
    comparison.series = make_series(results.record, comparison.cells, *comparison.scale_axis);
  }
  if (!comparison.partial)
    comparison.standings = make_standings(results.record.variants.size(), comparison.cells);
  return comparison;
}

}  // namespace pollab
