#include "pollab/experiments/results/path/path_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/path/difference.hpp"
#include "pollab/experiments/results/path/path_json.hpp"

namespace pollab {
namespace {

constexpr int shown_decimals = 3;
constexpr double least_shown_us = 0.0005;

/// Calls `visit(cell, entry, path)`.
template <class Visit>
void for_each_path(const Comparison& comparison, Visit visit) {
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      if (has_path(entry)) visit(cell, entry, *entry.mean.critical_path);
    }
  }
}

/// Lines of times, in which a part that is nothing throughout has no column.
class TimesTable {
 public:
  void add(Line heading, const PathTimes& times) { lines_.emplace_back(std::move(heading), times); }

  [[nodiscard]] std::string format(const std::string& title) const {
    if (lines_.empty()) return "";
    Table table;
    for (const auto& [heading, times] : lines_) {
      table.push_back(heading);
      table.back().push_back(real_field("time_us", times.total_us(), shown_decimals));
    }
    for (const PathPartName& name : path_part_names()) {
      const auto shows = [&](const auto& line) { return line.second[name.part] >= least_shown_us; };
      if (std::ranges::none_of(lines_, shows)) continue;
      for (std::size_t at = 0; at < table.size(); ++at) {
        table[at].push_back(
            real_field(std::string{name.label}, lines_[at].second[name.part], shown_decimals));
      }
    }
    return '\n' + title + '\n' + format_aligned(table);
  }

 private:
  std::vector<std::pair<Line, PathTimes>> lines_;
};

std::string format_differences(const RunRecord& record, const Comparison& comparison) {
  std::string text;
  for_each_path(comparison, [&](const Cell& cell, const Entry& entry, const CriticalPath&) {
    const std::optional<PathDifference> difference =
        path_difference(record, comparison, cell, entry);
    if (!difference) return;
    if (!record.axes.empty())
      text += fmt::format("At {}, ", describe_coordinates(record.axes, cell.coordinates));
    text += difference->sentence + '\n';
  });
  return text.empty() ? "" : '\n' + text;
}

/// A number's text goes into JSON as it is, and so does this.
Field json_field(std::string name, const Json& json) {
  return {std::move(name), Field::Kind::number, dump(json)};
}

Json write_difference(const std::optional<PathDifference>& difference) {
  if (!difference) return {};
  const std::optional<PathPart> part = difference->part;
  return {{"time_us", difference->time_us},
          {"part", part ? Json(path_part_names()[static_cast<std::size_t>(*part)].key) : Json()},
          {"part_us", part ? Json(difference->part_us) : Json()},
          {"sentence", difference->sentence}};
}

void add_part_fields(Line& line, const std::optional<CriticalPath>& path) {
  for (const PathPartName& name : path_part_names()) {
    line.push_back(real_field(fmt::format("path_{}_us", name.key),
                              path ? std::optional{path->parts[name.part]} : std::nullopt,
                              csv_decimals));
  }
}

}  // namespace

bool has_critical_paths(const Comparison& comparison) {
  return std::ranges::all_of(comparison.cells, [](const Cell& cell) {
    return std::ranges::all_of(cell.entries, [](const Entry& entry) {
      return entry.status != JobStatus::ok || entry.mean.critical_path;
    });
  });
}

std::string format_critical_paths(const RunRecord& record, const Comparison& comparison) {
  const std::string phase_word{word_for_phase(record)};
  TimesTable whole;
  TimesTable phases;
  TimesTable slowest;
  for_each_path(comparison, [&](const Cell& cell, const Entry& entry, const CriticalPath& path) {
    Line place = coordinate_fields(record, entry.variant, entry.ranks, cell.coordinates);
    place.push_back(text_field("variant", record.variants[entry.variant].shown_at(cell.number)));
    const auto with = [&place](Field field) {
      Line line = place;
      line.push_back(std::move(field));
      return line;
    };
    whole.add(place, path.parts);
    for (const PhaseTimes& phase : path.phases)
      phases.add(with(text_field(phase_word, shown_phase(phase.name))), phase.parts);
    slowest.add(with(count_field("rank", static_cast<std::uint64_t>(path.slowest_rank))),
                path.slowest_rank_parts);
  });
  return whole.format("The critical path, in us. Its parts add up to the time:") +
         phases.format("By " + phase_word + ':') + slowest.format("For the slowest rank:") +
         format_differences(record, comparison);
}

Table tabulate_critical_paths(const RunRecord& record, const Comparison& comparison) {
  Table table;
  for_each_path(comparison, [&](const Cell& cell, const Entry& entry, const CriticalPath& path) {
    Line line = {text_field("variant", record.variants[entry.variant].name)};
    append_new_fields(line,
                      coordinate_fields(record, entry.variant, entry.ranks, cell.coordinates));
    Json members = write_critical_path(path);
    members["difference"] = write_difference(path_difference(record, comparison, cell, entry));
    for (const auto& member : members.items())
      line.push_back(json_field(member.key(), member.value()));
    table.push_back(std::move(line));
  });
  return table;
}

void add_baseline_differences(Table& paths, const BaselineComparison& against) {
  auto line = paths.begin();
  for (const SavedPair& pair : against.pairs) {
    if (has_path(pair.present))
      (line++)->push_back(json_field("baseline_difference", write_difference(pair.path_change)));
  }
}

void add_path_columns(Table& entries, const Comparison& comparison) {
  auto line = entries.begin();
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries)
      add_part_fields(*line++,
                      entry.status == JobStatus::ok ? entry.mean.critical_path : std::nullopt);
  }
}

void add_path_columns(Table& rows, const Results& results, bool as_json) {
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::optional<CriticalPath>& path = results.rows[at].outcome.measurement.critical_path;
    if (as_json) {
      rows[at].push_back(json_field("critical_path", path ? write_critical_path(*path) : Json()));
    } else {
      add_part_fields(rows[at], path);
    }
  }
}

std::vector<std::string> notices_of_missing_paths(const Results& results) {
  const auto missing = std::ranges::count_if(results.rows, [](const Row& row) {
    return row.outcome.status == JobStatus::ok && !row.outcome.measurement.critical_path;
  });
  if (missing == 0) return {};
  const auto& backend = results.record.backend->capabilities;
  if (!backend.simulates || backend.runs_own_library) {
    return {fmt::format("{} cannot follow the critical path; --backend sim gives it.",
                        backend_name(results.record.backend))};
  }
  return {fmt::format(
      "{} of these runs were saved without --explain, and have no critical path; leave out "
      "--resume to simulate them again.",
      missing)};
}

}  // namespace pollab
