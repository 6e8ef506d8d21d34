// The columns of results.csv, each declared once with its meaning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/table.hpp"

namespace pollab {

/// Six decimals of a microsecond are a picosecond.
inline constexpr int csv_decimals = 6;

struct Column {
  std::string name;
  std::string help;
  /// Takes the column's name.
  std::function<Field(const std::string&, const Row&)> field;
  /// It stands after all that lines had before it, so that no other column moves.
  bool ends_line = false;
};

/// Those after the variant, the ranks and the swept keys. A workload's own follow "note".
[[nodiscard]] const std::vector<Column>& result_columns();

/// "ranks", then each other axis under its key.
[[nodiscard]] Line coordinate_fields(const RunRecord& record, std::size_t variant, Rank ranks,
                                     const std::vector<Coordinate>& coordinates);

/// A swept duration's own column has text with a unit. These give each as a number, in KEY_us.
[[nodiscard]] Line swept_duration_fields(const RunRecord& record, const Row& row);

/// `likely_low_us` and `likely_high_us`, which stand just before those.
[[nodiscard]] Line likely_fields(const RunRecord& record, const Row& row);

/// The columns that have `ends_line`, which follow both.
[[nodiscard]] Line line_end_fields(const Row& row);

/// Adds the fields whose names the line lacks: a swept "seed" already has its column.
void append_new_fields(Line& line, const Line& more);

/// Missing unless the workload reports it.
[[nodiscard]] Field extra_field(const std::string& name, const Measurement& measurement,
                                int decimals);

/// The first line of what went wrong, or the limit that was passed.
[[nodiscard]] std::string note_of(const RunOutcome& outcome);

/// A real backend samples what its ranks are doing, so a short run's split of time is only noise.
[[nodiscard]] bool time_split_is_rough(Backend backend, const Measurement& measurement);

[[nodiscard]] double mebibytes(std::uint64_t bytes);

/// A line for each row, as in results.csv.
[[nodiscard]] Table tabulate_rows(const Results& results);

}  // namespace pollab
