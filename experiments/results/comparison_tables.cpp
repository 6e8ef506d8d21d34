#include "pollab/experiments/results/comparison_tables.hpp"

#include <algorithm>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/findings.hpp"

namespace pollab {
namespace {

Line interval_fields(const std::string& name, const std::optional<Interval>& interval) {
  if (!interval) return {{.name = name + "_low"}, {.name = name + "_high"}};
  return {real_field(name + "_low", interval->low, csv_decimals),
          real_field(name + "_high", interval->high, csv_decimals)};
}

Line compared_fields(const Cell& cell, const Entry& entry) {
  Line line = {count_field("repetitions", entry.timings.time_us.size())};
  append_new_fields(line, interval_fields("time_us", interval_of_mean(entry.timings)));
  line.push_back(entry.ratio ? real_field("ratio", entry.ratio->value, csv_decimals)
                             : Field{.name = "ratio"});
  append_new_fields(line,
                    interval_fields("ratio", entry.ratio ? entry.ratio->interval : std::nullopt));
  line.push_back(text_field("verdict", verdict_name(entry.verdict)));
  line.push_back(flag_field("winner", cell.winner == entry.variant));
  return line;
}

/// With one measure, `ratio` and `verdict` have said it all.
Line measure_fields(const Comparison& comparison, const Cell& cell, const Entry& entry) {
  Line line = {text_field("measure", comparison.measures[cell.measure].column),
               flag_field("leads", std::ranges::count(cell.leaders, entry.variant) > 0)};
  if (comparison.measures.size() == 1) return line;
  for (std::size_t at = 0; at < comparison.measures.size(); ++at) {
    const std::string& column = comparison.measures[at].column;
    const std::optional<Contrast>& gap = entry.contrasts[at];
    line.push_back(gap && gap->ratio
                       ? real_field(column + "_ratio", gap->ratio->value, csv_decimals)
                       : Field{.name = column + "_ratio"});
    line.push_back(text_field(column + "_verdict", gap ? verdict_name(gap->verdict) : ""));
  }
  return line;
}

}  // namespace

Table tabulate_entries(const RunRecord& record, const Comparison& comparison) {
  Results means{.record = record};
  Table compared;
  Table judged;
  std::vector<const Entry*> entries;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      entries.push_back(&entry);
      means.rows.push_back(mean_row(cell, entry));
      compared.push_back(compared_fields(cell, entry));
      judged.push_back(measure_fields(comparison, cell, entry));
    }
  }
  const bool seed_is_swept = std::count(record.axes.begin(), record.axes.end(), "seed") > 0;
  const auto belongs_to_one_run = [&](const Field& field) {
    return field.name == "repetition" || field.name == "standard_error_us" ||
           (field.name == "seed" && !seed_is_swept);
  };
  Table table = tabulate_rows(means);
  for (std::size_t at = 0; at < table.size(); ++at) {
    Line& line = table[at];
    Line last = likely_fields(record, means.rows[at]);
    std::ranges::move(swept_duration_fields(record, means.rows[at]), std::back_inserter(last));
    std::ranges::move(line_end_fields(means.rows[at]), std::back_inserter(last));
    line.resize(line.size() - last.size());
    std::erase_if(line, belongs_to_one_run);
    if (entries[at]->twin) std::ranges::find(line, "note", &Field::name)->text = entries[at]->note;
    if (entries[at]->is_blind() && entries[at]->verdict == Verdict::not_compared)
      std::ranges::find(line, "note", &Field::name)->text =
          "blind to polling, so a tie says nothing";
    append_new_fields(line, compared[at]);
    append_new_fields(line, last);
    append_new_fields(line, judged[at]);
  }
  return table;
}

Table tabulate_crossovers(const RunRecord& record, const Comparison& comparison) {
  Table table;
  for (const Series& series : comparison.series) {
    for (const Crossover& crossover : series.crossovers) {
      table.push_back({text_field("series", series.label),
                       text_field("variant", record.variants[crossover.variant].name),
                       text_field("axis", record.axes[*comparison.scale_axis]),
                       flag_field("starts_faster", crossover.starts_faster),
                       real_field("before", crossover.before.number, csv_decimals),
                       real_field("after", crossover.after.number, csv_decimals),
                       real_field("estimate", crossover.estimate, csv_decimals),
                       text_field("measure", comparison.measures[crossover.measure].column)});
    }
  }
  return table;
}

Table tabulate_measures(const Comparison& comparison) {
  Table table;
  for (const Measure& measure : comparison.measures) {
    table.push_back({text_field("measure", measure.column),
                     text_field("better", better_name(measure.better)),
                     text_field("unit", measure.unit),
                     real_field("tolerance_percent", 100 * comparison.tolerance, csv_decimals)});
  }
  return table;
}

Table tabulate_findings(const RunRecord& record, const Comparison& comparison) {
  Table table;
  for (const FindingGroup& group : findings_of(record, comparison)) {
    if (group.sentences.empty()) continue;
    table.push_back({text_field("series", group.series == nullptr ? "" : group.series->label),
                     text_field("text", group.sentences)});
  }
  return table;
}

Table tabulate_standings(const RunRecord& record, const Comparison& comparison) {
  Table table;
  for (const Standing& standing : comparison.standings) {
    const auto percent = [&](double distance) {
      return standing.cells_counted > 0 ? std::optional{100 * distance} : std::nullopt;
    };
    const Cell& worst = comparison.cells[standing.worst_cell];
    table.push_back(
        {text_field("variant", record.variants[standing.variant].shown()),
         real_field("mean_percent", percent(standing.mean_distance), 1),
         real_field("worst_percent", percent(standing.worst_distance), 1),
         real_field("pinned_mib_per_rank", mebibytes(standing.most_pinned_bytes), 1),
         count_field("leads", standing.cells_led), count_field("failed", standing.cells_failed),
         text_field("worst_at", standing.worst_distance > 0
                                    ? describe_coordinates(record.axes, worst.coordinates)
                                    : ""),
         count_field("place", standing.place)});
  }
  return table;
}

}  // namespace pollab
