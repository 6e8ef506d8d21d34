#include "pollab/experiments/results/series.hpp"

#include <algorithm>

namespace pollab {
namespace {

/// A variant's time less the baseline's, at one size.
struct Gap {
  Coordinate at;
  double difference_us = 0;
  Verdict verdict = Verdict::unclear;
};

/// Where the difference first reaches zero after `from`, whose sign the last gap does not share.
double interpolate_zero(const std::vector<Gap>& gaps, std::size_t from, std::size_t to) {
  std::size_t next = from + 1;
  while (next < to && gaps[next].difference_us * gaps[from].difference_us > 0) ++next;
  const Gap& left = gaps[next - 1];
  const Gap& right = gaps[next];
  const double span_us = left.difference_us - right.difference_us;
  const double share = span_us == 0 ? 0.5 : std::clamp(left.difference_us / span_us, 0.0, 1.0);
  return *left.at.number + share * (*right.at.number - *left.at.number);
}

void add_crossovers(Series& series, const std::vector<Cell>& cells, std::size_t axis,
                    std::size_t variant) {
  std::vector<Gap> gaps;
  std::optional<std::size_t> last_clear;
  for (const std::size_t at : series.cells) {
    const Entry* entry = cells[at].find(variant);
    const Entry* baseline = cells[at].find(0);
    if (entry == nullptr || !entry->ratio || !entry->can_win() || !baseline->can_win()) continue;
    gaps.push_back({cells[at].coordinates[axis], entry->mean.time_us - baseline->mean.time_us,
                    entry->verdict});
    if (entry->verdict == Verdict::unclear) continue;
    if (last_clear && gaps[*last_clear].verdict != entry->verdict) {
      series.crossovers.push_back(
          {.variant = variant,
           .starts_faster = entry->verdict == Verdict::slower,
           .before = gaps[*last_clear].at,
           .after = gaps.back().at,
           .estimate = interpolate_zero(gaps, *last_clear, gaps.size() - 1)});
    }
    last_clear = gaps.size() - 1;
  }
}

bool is_close_behind(const Cell& cell, std::size_t variant) {
  const Entry* entry = cell.find(variant);
  if (entry == nullptr || !entry->can_win() || !cell.winner) return false;
  return std::count(cell.leaders.begin(), cell.leaders.end(), variant) == 0 &&
         entry->mean.time_us <= (1 + close_margin) * cell.find(*cell.winner)->mean.time_us;
}

void add_leads(Series& series, const std::vector<Cell>& cells, std::size_t axis) {
  for (const std::size_t at : series.cells) {
    const Coordinate& size = cells[at].coordinates[axis];
    const bool alone = cells[at].entries.size() == 1;
    const bool moot = cells[at].is_moot();
    if (series.leads.empty() || series.leads.back().variants != cells[at].leaders ||
        series.leads.back().alone != alone || series.leads.back().moot != moot) {
      series.leads.push_back(
          {.variants = cells[at].leaders, .from = size, .alone = alone, .moot = moot});
      for (const Entry& entry : cells[at].entries)
        series.leads.back().close_behind.push_back(entry.variant);
    }
    Lead& lead = series.leads.back();
    lead.to = size;
    std::erase_if(lead.close_behind,
                  [&](std::size_t variant) { return !is_close_behind(cells[at], variant); });
  }
}

}  // namespace

std::optional<std::size_t> choose_scale_axis(const std::vector<std::string>& axes,
                                             const std::vector<Cell>& cells) {
  std::optional<std::size_t> chosen;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const bool varies = std::any_of(cells.begin(), cells.end(), [&](const Cell& cell) {
      return cell.coordinates[axis].number != cells.front().coordinates[axis].number;
    });
    if (varies && axes[axis] != "seed" && (!chosen || axes[axis] == "ranks")) chosen = axis;
  }
  return chosen;
}

std::vector<Series> make_series(const RunRecord& record, const std::vector<Cell>& cells,
                                std::size_t axis) {
  std::vector<Series> all;
  std::map<std::string, std::size_t> by_label;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::string label = describe_coordinates(record.axes, cells[at].coordinates, axis);
    if (by_label.emplace(label, all.size()).second) all.push_back({.label = label});
    all[by_label[label]].cells.push_back(at);
  }
  for (Series& series : all) {
    std::sort(series.cells.begin(), series.cells.end(), [&](std::size_t left, std::size_t right) {
      return cells[left].coordinates[axis].number < cells[right].coordinates[axis].number;
    });
    add_leads(series, cells, axis);
    for (std::size_t variant = 1; variant < record.variants.size(); ++variant) {
      add_crossovers(series, cells, axis, variant);
    }
  }
  return all;
}

}  // namespace pollab
