#include "pollab/experiments/sweep/range_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

// Winners.

bool survives_corners(const RangeCheck& check, std::size_t cell) {
  return std::ranges::all_of(check.corners.comparisons, [&](const Comparison& corner) {
    return keeps_a_leader(check.comparison.cells[cell], corner.cells[cell]);
  });
}

std::size_t count_upset_points(const RangeCheck& check) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < check.comparison.cells.size(); ++cell)
    count += survives_corners(check, cell) ? 0 : 1;
  return count;
}

/// How far the best of the former leaders is now behind.
std::optional<double> percent_behind(const Cell& former, const Cell& present) {
  std::optional<double> least;
  for (const std::size_t leader : former.leaders) {
    if (const std::optional<double> distance = distance_from_best(present, *present.find(leader)))
      least = std::min(least.value_or(100 * *distance), 100 * *distance);
  }
  return least;
}

Table tabulate_upsets(const RangeCheck& check) {
  Table table;
  for (std::size_t at = 0; at < check.comparison.cells.size(); ++at) {
    const Cell& former = check.comparison.cells[at];
    for (std::size_t corner = 0; corner < corner_count; ++corner) {
      const Cell& present = check.corners.comparisons.at(corner).cells[at];
      if (keeps_a_leader(former, present)) continue;
      table.push_back(
          {text_field("point", describe_coordinates(check.record.axes, former.coordinates)),
           text_field("corner", corner_names.at(corner)),
           text_field("winner", describe_leaders_of(check.record, former)),
           text_field("new_winner", describe_leaders_of(check.record, present)),
           real_field("by_percent", percent_behind(former, present), 1)});
    }
  }
  return table;
}

// Crossovers.

/// The brackets of one crossover, as it is and at both corners, taken together.
struct CrossoverSpan {
  Crossover lowest;
  Crossover highest;
  /// At a corner it lies before the sweep's first size, or after its last, if anywhere.
  bool open_below = false;
  bool open_above = false;

  void include(const Crossover& other) {
    if (other.estimate < lowest.estimate) lowest = other;
    if (other.estimate > highest.estimate) highest = other;
  }
};

/// The nearest of the same variant in the same direction. Null if there is none.
const Crossover* counterpart_in(const Series& series, const Crossover& crossover) {
  const Crossover* nearest = nullptr;
  const auto distance = [&](const Crossover& other) {
    return std::abs(other.estimate - crossover.estimate);
  };
  for (const Crossover& other : series.crossovers) {
    if (other.variant != crossover.variant || other.starts_faster != crossover.starts_faster)
      continue;
    if (nearest == nullptr || distance(other) < distance(*nearest)) nearest = &other;
  }
  return nearest;
}

/// Whether the variant is anywhere clearly on the side from which it crosses.
bool ever_starts_so(const Comparison& comparison, const Series& series,
                    const Crossover& crossover) {
  const auto is_as_at_start = crossover.starts_faster ? is_ahead : is_behind;
  return std::ranges::any_of(series.cells, [&](std::size_t at) {
    const Cell& cell = comparison.cells[at];
    const Entry* entry = cell.find(crossover.variant);
    if (entry == nullptr || !entry->can_win()) return false;
    const std::optional<Contrast>& gap = entry->contrasts[crossover.measure];
    return gap && is_as_at_start(gap->verdict) &&
           cell.coordinates[*comparison.scale_axis].number <= crossover.before.number;
  });
}

CrossoverSpan span_of(const RangeCheck& check, std::size_t series, const Crossover& crossover) {
  CrossoverSpan span{crossover, crossover};
  for (const Comparison& corner : check.corners.comparisons) {
    if (const Crossover* moved = counterpart_in(corner.series[series], crossover)) {
      span.include(*moved);
    } else {
      const bool comes_later = ever_starts_so(corner, corner.series[series], crossover);
      (comes_later ? span.open_above : span.open_below) = true;
    }
  }
  return span;
}

std::string describe_span(const CrossoverSpan& span, const std::string& axis) {
  const std::string& from = span.lowest.before.text;
  const std::string& to = span.highest.after.text;
  if (span.open_below && span.open_above) return "at any " + axis + " of this sweep, or at none";
  if (span.open_below)
    return fmt::format("by {}={} at the latest; at one corner it is never clearly {} before", axis,
                       to, span.lowest.starts_faster ? "ahead" : "behind");
  if (span.open_above)
    return fmt::format("after {}={} at the earliest; at one corner, not within this sweep", axis,
                       from);
  return describe_place(span.lowest, span.highest, axis);
}

std::string describe_crossing(const RunRecord& record, const Series& series,
                              const Crossover& crossover) {
  return fmt::format("{}{} {} {}", series.label.empty() ? "" : "with " + series.label + ", ",
                     record.variants[crossover.variant].name,
                     crossover.starts_faster ? "falls behind" : "overtakes",
                     record.variants[0].name);
}

std::string format_crossover_ranges(const RangeCheck& check) {
  const RunRecord& record = check.record;
  std::string text;
  for (std::size_t at = 0; at < check.comparison.series.size(); ++at) {
    const Series& series = check.comparison.series[at];
    const std::string& axis = record.axes[*check.comparison.scale_axis];
    for (const Crossover& crossover : series.crossovers) {
      text += fmt::format("Over the ranges, {} {}.\n", describe_crossing(record, series, crossover),
                          describe_span(span_of(check, at, crossover), axis));
    }
    for (std::size_t corner = 0; corner < corner_count; ++corner) {
      for (const Crossover& found : check.corners.comparisons.at(corner).series[at].crossovers) {
        if (counterpart_in(series, found) != nullptr) continue;
        text += fmt::format("Only at the corner \"{}\", {} {}.\n", corner_names.at(corner),
                            describe_crossing(record, series, found), describe_place(found, axis));
      }
    }
  }
  return text;
}

Line span_fields(const std::optional<CrossoverSpan>& span) {
  Line line = {{.name = "range_low"},
               {.name = "range_high"},
               {.name = "estimate_low"},
               {.name = "estimate_high"}};
  const auto fill = [&](std::size_t at, std::optional<double> number) {
    line[at] = real_field(line[at].name, number, csv_decimals);
  };
  if (span && !span->open_below) {
    fill(0, span->lowest.before.number);
    fill(2, span->lowest.estimate);
  }
  if (span && !span->open_above) {
    fill(1, span->highest.after.number);
    fill(3, span->highest.estimate);
  }
  return line;
}

// Parameters.

Table tabulate_varied(const RangeCheck& check) {
  Table table;
  for (const auto& [profile, parameter, ends] : check.corners.varied) {
    Line& line = table.emplace_back(Line{text_field("profile", profile),
                                         text_field("parameter", parameter.key),
                                         text_field("value", shown_value(parameter))});
    for (std::size_t corner = 0; corner < corner_count; ++corner) {
      line.push_back(text_field(corner_names.at(corner),
                                shown_value({.key = parameter.key, .value = ends.at(corner)})));
    }
  }
  return table;
}

}  // namespace

std::string obstacle_to_range_check(const Results& results) {
  const RunRecord& record = results.record;
  if (!record.backend->capabilities.simulates) return "a real run has no parameters to vary";
  if (results.partial()) return "this is only part of a sweep";
  const auto any_value = [&](const char* key, const auto& holds) {
    return std::ranges::any_of(record.settings.at(key), holds);
  };
  if (any_value("workload.pattern",
                [](const auto& name) { return plain_text(name) == "program"; }) &&
      any_value("platform.compute_scale", [](const auto& scale) { return number_of(scale) > 0; })) {
    return "the program's computation is measured, so its times move by chance; "
           "platform.compute_scale=0 stops that";
  }
  return "";
}

std::string summarize_range_check(const RangeCheck& check) {
  if (!check.obstacle.empty())
    return fmt::format("the parameters' ranges were not checked: {}.", check.obstacle);
  const std::size_t upsets = count_upset_points(check);
  const std::size_t points = check.comparison.cells.size();
  if (std::ranges::none_of(check.comparison.cells,
                           [](const Cell& cell) { return cell.winner.has_value(); }))
    return "there is no winner to set against the parameters' ranges.";
  const std::string measure = on_measure(check.comparison, 0);
  if (upsets == 0) {
    return fmt::format("the winner{} survives the parameters' ranges{}.", measure,
                       points == 1 ? "" : " at every point");
  }
  return fmt::format("the winner{} does not survive the parameters' ranges{}.", measure,
                     points == 1 ? "" : fmt::format(" at {} of {} points", upsets, points));
}

std::string format_range_check(const RangeCheck& check) {
  std::string text = "\nHow sure: " + summarize_range_check(check) + '\n';
  if (!check.obstacle.empty()) return text;
  if (const Table upsets = tabulate_upsets(check); !upsets.empty()) text += format_aligned(upsets);
  text += format_crossover_ranges(check);
  if (check.corners.failed_runs > 0)
    text += fmt::format("Runs that failed at a corner: {}.\n", check.corners.failed_runs);
  text += fmt::format(
      "\nThese were varied together, to the ends of their ranges that are against {}, then for "
      "it:\n{}",
      check.record.variants[0].name, format_aligned(tabulate_varied(check)));
  if (!check.corners.held.empty())
    text += fmt::format("Left as you set them: {}.\n", fmt::join(check.corners.held, ", "));
  return text;
}

void add_survival(Table& entries, const RangeCheck& check) {
  auto line = entries.begin();
  for (std::size_t at = 0; at < check.comparison.cells.size(); ++at) {
    const Cell& cell = check.comparison.cells[at];
    const Field field = check.obstacle.empty() && cell.winner
                            ? flag_field("winner_survives", survives_corners(check, at))
                            : Field{.name = "winner_survives"};
    for (std::size_t entry = 0; entry < cell.entries.size(); ++entry, ++line)
      line->insert(std::ranges::find(*line, "likely_high_us", &Field::name) + 1, field);
  }
}

void add_crossover_ranges(Table& crossovers, const RangeCheck& check) {
  auto line = crossovers.begin();
  for (std::size_t at = 0; at < check.comparison.series.size(); ++at) {
    for (const Crossover& crossover : check.comparison.series[at].crossovers) {
      std::optional<CrossoverSpan> span;
      if (check.obstacle.empty()) span = span_of(check, at, crossover);
      append_new_fields(*line++, span_fields(span));
    }
  }
}

std::vector<NamedTable> tabulate_range_check(const RangeCheck& check) {
  const bool checked = check.obstacle.empty();
  const Line summary = {flag_field("checked", checked),
                        checked ? flag_field("winners_survive", count_upset_points(check) == 0)
                                : Field{.name = "winners_survive"},
                        text_field("summary", summarize_range_check(check)),
                        text_field("held", fmt::to_string(fmt::join(check.corners.held, ", "))),
                        count_field("failed_runs", check.corners.failed_runs)};
  return {{"ranges", {summary}},
          {"varied", checked ? tabulate_varied(check) : Table{}},
          {"upsets", checked ? tabulate_upsets(check) : Table{}}};
}

}  // namespace pollab
