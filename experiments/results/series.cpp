#include "pollab/experiments/results/series.hpp"

#include <algorithm>

namespace pollab {
namespace {

/// A variant's figure less the baseline's, at one size.
struct Gap {
  Coordinate at;
  double difference = 0;
  Verdict verdict = Verdict::unclear;
};

/// Where the difference first reaches zero after `from`, whose sign the last gap does not share.
double interpolate_zero(const std::vector<Gap>& gaps, std::size_t from, std::size_t to) {
  std::size_t next = from + 1;
  while (next < to && gaps[next].difference * gaps[from].difference > 0) ++next;
  const Gap& left = gaps[next - 1];
  const Gap& right = gaps[next];
  const double span = left.difference - right.difference;
  const double share = span == 0 ? 0.5 : std::clamp(left.difference / span, 0.0, 1.0);
  return *left.at.number + share * (*right.at.number - *left.at.number);
}

void add_crossovers(Series& series, const std::vector<Cell>& cells, std::size_t axis,
                    std::size_t variant, std::size_t measure) {
  std::vector<Gap> gaps;
  std::optional<std::size_t> last_clear;
  for (const std::size_t at : series.cells) {
    const Entry* entry = cells[at].find(variant);
    const Entry* baseline = cells[at].find(0);
    if (entry == nullptr || cells[at].measure != measure) continue;
    const std::optional<Contrast>& gap = entry->contrasts[measure];
    if (!gap || !entry->can_win() || !baseline->can_win()) continue;
    gaps.push_back({cells[at].coordinates[axis], gap->difference, gap->verdict});
    if (!is_ahead(gap->verdict) && !is_behind(gap->verdict)) continue;
    if (last_clear && gaps[*last_clear].verdict != gap->verdict) {
      series.crossovers.push_back({.variant = variant,
                                   .starts_faster = is_behind(gap->verdict),
                                   .before = gaps[*last_clear].at,
                                   .after = gaps.back().at,
                                   .estimate = interpolate_zero(gaps, *last_clear, gaps.size() - 1),
                                   .measure = measure});
    }
    last_clear = gaps.size() - 1;
  }
}

bool is_close_behind(const Cell& cell, std::size_t variant) {
  const Entry* entry = cell.find(variant);
  if (entry == nullptr || std::ranges::count(cell.leaders, variant) > 0) return false;
  const std::optional<double> distance = distance_from_best(cell, *entry);
  return distance && *distance <= close_margin;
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
    lead.cells.push_back(at);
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
      for (std::size_t measure = 0; measure < cells.front().entries.front().scores.size();
           ++measure)
        add_crossovers(series, cells, axis, variant, measure);
    }
  }
  return all;
}

}  // namespace pollab
