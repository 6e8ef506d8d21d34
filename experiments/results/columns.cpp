#include "pollab/experiments/results/columns.hpp"

#include <algorithm>
#include <set>

#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/likely.hpp"
#include "pollab/experiments/results/pinned.hpp"

namespace pollab {
namespace {

using Name = const std::string&;

/// A figure that only a run which succeeded has.
template <class Read>
Column measured(std::string name, std::string help, Read read) {
  return {std::move(name), std::move(help), [read](Name column, const Row& row) -> Field {
            if (row.outcome.status != JobStatus::ok) return {.name = column};
            if (row.outcome.measurement.seen_from_device && is_hidden_from_device(column))
              return {.name = column};
            const auto value = std::invoke(read, row.outcome.measurement);
            if constexpr (std::is_integral_v<decltype(value)>) {
              return count_field(column, value);
            } else {
              return real_field(column, value, csv_decimals);
            }
          }};
}

double microseconds_of(std::uint64_t picoseconds) {
  return static_cast<double>(picoseconds) / 1e6;
}

Column counter_column(const CounterField& counter) {
  const auto member = counter.member;
  const std::string help{counter.help};
  if (!counter.name.ends_with("_ps")) {
    return measured(std::string(counter.name), help,
                    [member](const Measurement& m) { return m.counters.*member; });
  }
  return measured(std::string(counter.name.substr(0, counter.name.size() - 2)) + "us", help,
                  [member](const Measurement& m) { return microseconds_of(m.counters.*member); });
}

std::vector<Column> declare_columns() {
  using M = Measurement;
  std::vector<Column> columns = {
      {"repetition", "Counted from 1.",
       [](Name name, const Row& row) { return count_field(name, row.run.repetition); }},
      {"status", "ok, hang or error. The figures are empty unless it is ok.",
       [](Name name, const Row& row) { return text_field(name, status_name(row.outcome.status)); }},
      measured("time_us", "The mean per iteration; one way for ping-pong.", &M::time_us),
      measured("p99_us", "The 99th percentile of the same.", &M::p99_us),
      measured("standard_error_us", "Of time_us, where iterations are independent samples.",
               &M::standard_error_us),
      measured("bandwidth_mb_s", "Payload moved, in millions of bytes a second.",
               &M::bandwidth_mb_s),
      measured("cpu_busy_fraction",
               "CPU time over elapsed time: at most 1, or 2 with a progress thread.",
               &M::cpu_busy_fraction),
      measured("pinned_mib_per_rank", "The most memory that any rank pinned.",
               [](const M& m) { return mebibytes(m.footprint.pinned_bytes); }),
      measured("pinned_mib_per_node", "The most that the ranks of one node pinned together.",
               [](const M& m) { return mebibytes(m.node_footprint.pinned_bytes); }),
      measured("queue_pairs_per_rank", "The most queue pairs of any rank.",
               [](const M& m) { return m.footprint.queue_pairs; }),
      measured("queue_pairs_per_node", "The most queue pairs on one node.",
               [](const M& m) { return m.node_footprint.queue_pairs; }),
      {"feasible", "False if a node went past platform.max_queue_pairs or platform.node_memory.",
       [](Name name, const Row& row) {
         if (row.outcome.status != JobStatus::ok) return Field{.name = name};
         return flag_field(name, row.outcome.exceeded_limit.empty());
       }},
      {"ranks_per_node", "The most ranks that shared a node, as they were really placed.",
       [](Name name, const Row& row) {
         return count_field(name, static_cast<std::uint64_t>(row.outcome.ranks_per_node));
       }},
      {"seed", "The seed of this repetition.",
       [](Name name, const Row& row) { return count_field(name, row.seed); }}};
  for (const CounterField& counter : counter_fields()) columns.push_back(counter_column(counter));
  columns.push_back(measured("rank_time_us",
                             "The timed region, summed over its ranks. The six times before it, "
                             "from polling to sleeping, add up to this.",
                             [](const M& m) { return microseconds_of(m.rank_time_ps); }));
  columns.push_back(
      {"note",
       "Why the run failed, is not feasible or has only a rough split of time, and what its "
       "platform file set to no effect.",
       [](Name name, const Row& row) { return text_field(name, note_of(row.outcome)); }});
  std::ranges::move(pinned_part_columns(), std::back_inserter(columns));
  return columns;
}

}  // namespace

const std::vector<Column>& result_columns() {
  static const std::vector<Column> columns = declare_columns();
  return columns;
}

Line coordinate_fields(const RunRecord& record, std::size_t variant, Rank ranks,
                       const std::vector<Coordinate>& coordinates) {
  Line line = {count_field("ranks", static_cast<std::uint64_t>(ranks))};
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    const std::string text = axis_text(record, variant, axis, coordinates[axis]);
    const bool plain_number = coordinates[axis].number && !coordinates[axis].is_duration();
    append_new_fields(
        line, {{record.axes[axis], plain_number ? Field::Kind::number : Field::Kind::text, text}});
  }
  return line;
}

Line swept_duration_fields(const RunRecord& record, const Row& row) {
  const Setting any_duration{.kind = SettingKind::duration, .maximum = 0x1p62};
  Line line;
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    const Coordinate& coordinate = row.coordinates[axis];
    if (!coordinate.is_duration()) continue;
    const SettingValue picoseconds =
        any_duration.parse(axis_text(record, row.run.variant, axis, coordinate));
    line.push_back(
        real_field(record.axes[axis] + "_us", *number_of(picoseconds) / 1e6, csv_decimals));
  }
  return line;
}

Line likely_fields(const RunRecord& record, const Row& row) {
  const std::optional<Interval> likely = likely_time(record, row);
  if (!likely) return {{.name = "likely_low_us"}, {.name = "likely_high_us"}};
  return {real_field("likely_low_us", likely->low, csv_decimals),
          real_field("likely_high_us", likely->high, csv_decimals)};
}

Line line_end_fields(const Row& row) {
  Line line;
  for (const Column& column : result_columns()) {
    if (column.ends_line) line.push_back(column.field(column.name, row));
  }
  return line;
}

void append_new_fields(Line& line, const Line& more) {
  for (const Field& field : more) {
    const auto same_name = [&](const Field& other) { return other.name == field.name; };
    if (std::none_of(line.begin(), line.end(), same_name)) line.push_back(field);
  }
}

Field extra_field(const std::string& name, const Measurement& measurement, int decimals) {
  const auto found = measurement.extras.find(name);
  if (found == measurement.extras.end()) return {.name = name};
  return real_field(name, found->second, is_device_column(name) ? 0 : decimals);
}

std::string note_of(const RunOutcome& outcome) {
  if (outcome.status == JobStatus::ok) return outcome.exceeded_limit;
  return outcome.diagnosis.substr(0, outcome.diagnosis.find('\n'));
}

bool time_split_is_rough(Backend backend, const Measurement& measurement) {
  constexpr double least_sampled_us = 100'000;
  return backend->capabilities.samples_time_split &&
         microseconds_of(measurement.rank_time_ps) < least_sampled_us;
}

double mebibytes(std::uint64_t bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

Table tabulate_rows(const Results& results) {
  std::set<std::string> extra_names;
  for (const Row& row : results.rows) {
    for (const auto& extra : row.outcome.measurement.extras) extra_names.insert(extra.first);
  }
  Table table;
  for (const Row& row : results.rows) {
    Line line = {text_field("variant", results.record.variants.at(row.run.variant).name)};
    append_new_fields(
        line, coordinate_fields(results.record, row.run.variant, row.ranks, row.coordinates));
    for (const Column& column : result_columns()) {
      if (!column.ends_line) append_new_fields(line, {column.field(column.name, row)});
    }
    if (Field& note = line.back();
        note.text.empty() && time_split_is_rough(results.record.backend, row.outcome.measurement)) {
      note.text = "too short for its split of time to be sampled";
    }
    for (const std::string& more : row.outcome.platform_notes) {
      line.back().text += (line.back().text.empty() ? "" : " ") + more;
    }
    for (const std::string& name : extra_names) {
      append_new_fields(line, {extra_field(name, row.outcome.measurement, csv_decimals)});
    }
    if (results.record.backend->capabilities.runs_own_library)
      append_new_fields(line, library_fields(row.outcome));
    append_new_fields(line, likely_fields(results.record, row));
    append_new_fields(line, swept_duration_fields(results.record, row));
    append_new_fields(line, line_end_fields(row));
    table.push_back(std::move(line));
  }
  return table;
}

}  // namespace pollab
