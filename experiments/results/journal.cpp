#include "pollab/experiments/results/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

[[noreturn]] void refuse_record(const RunRecord& record, const std::string& cause) {
  throw InputError(fmt::format(
      "{}: it is damaged: {}; put back what pollab wrote, or run the scenario again with --force",
      record.scenario.origin, cause));
}

/// The rows of a record. An edited scenario can still be run, but no longer describes its rows.
class RowCheck {
 public:
  explicit RowCheck(const RunRecord& record) : record_(record) {
    for (const Assignment& assignment : record.scenario.settings) {
      if (assignment.swept) axes_.push_back(&assignment);
    }
    if (!std::ranges::equal(record.axes, axes_, {}, {}, &Assignment::key))
      refuse_record(record, "axes is not the list of the keys that scenario.settings sweeps");
    if (record.variants.size() != std::max<std::size_t>(1, record.scenario.variants.size()))
      refuse_record(record, "variants does not match scenario.variants");
  }

  void check(const Row& row) {
    if (row.run.index >= record_.total_runs || row.run.variant >= record_.variants.size() ||
        !lies_in_its_cell(row)) {
      throw InputError("this row is not of the sweep that run.json describes");
    }
    if (!has_its_index(row.run))
      throw InputError("its cell, variant and repetition are not those of its index");
    if (!has_its_ranks(row))
      throw InputError(fmt::format("ranks is {}, which is not what this run had", row.ranks));
    if (first_.empty()) first_ = row.coordinates;
    const auto is_number = [](const Coordinate& each) { return each.number.has_value(); };
    if (!std::ranges::equal(first_, row.coordinates, {}, is_number, is_number))
      throw InputError("its coordinates are not of the same kinds as those of the first row");
  }

 private:
  [[nodiscard]] bool lies_in_its_cell(const Row& row) const {
    if (row.coordinates.size() != axes_.size()) return false;
    std::size_t cell = row.run.cell;
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      const std::vector<SettingValue>& values = axes_[axis]->values;
      if (row.coordinates[axis].text != plain_text(values[cell % values.size()])) return false;
      cell /= values.size();
    }
    return cell == 0;
  }

  /// If every point is there, and as often as the others, an index says which run it is.
  [[nodiscard]] bool has_its_index(const Run& run) const {
    const std::vector<SettingValue>& counts = record_.settings.at("repetitions");
    const auto repetitions =
        static_cast<std::size_t>(number_of(std::ranges::max(counts)).value_or(0));
    if (run.repetition > repetitions) return false;
    if (counts.size() > 1 || std::ranges::any_of(record_.scenario.rules, &Rule::skip)) return true;
    const std::size_t point = run.cell * record_.variants.size() + run.variant;
    return run.index == point * repetitions + run.repetition - 1;
  }

  [[nodiscard]] bool has_its_ranks(const Row& row) const {
    const auto sets_ranks = [](const Rule& rule) {
      return find_assignment(rule.settings, "ranks") != nullptr;
    };
    if (std::ranges::none_of(record_.scenario.rules, sets_ranks))
      return number_in_row(record_, row, "ranks") == row.ranks;
    return std::ranges::count(record_.settings.at("ranks"), SettingValue{std::int64_t{row.ranks}}) >
           0;
  }

  const RunRecord& record_;
  std::vector<const Assignment*> axes_;
  std::vector<Coordinate> first_;
};

/// Whatever the rules leave out, indices rise with cell, variant and repetition.
void check_order(const Run& run, const std::map<std::size_t, Row>& by_index) {
  const auto check = [](const Run& earlier, const Run& later) {
    if (std::tie(earlier.cell, earlier.variant, earlier.repetition) <
        std::tie(later.cell, later.variant, later.repetition))
      return;
    throw InputError(
        fmt::format("the rows with index {} and {} are out of order in cell, variant or repetition",
                    earlier.index, later.index));
  };
  if (const auto same = by_index.lower_bound(run.index); same != by_index.begin())
    check(std::prev(same)->second.run, run);
  if (const auto next = by_index.upper_bound(run.index); next != by_index.end())
    check(run, next->second.run);
}

/// Nothing for a blank line, or for a last one that a kill or a full disk has cut short.
std::optional<Row> row_on_line(const std::string& line, bool has_its_end) {
  if (line.find_first_not_of(" \t\r") == std::string::npos) return std::nullopt;
  try {
    return row_from_json(line);
  } catch (const InputError&) {
    if (has_its_end) throw;
    return std::nullopt;
  }
}

}  // namespace

std::vector<Row> read_journal(const std::filesystem::path& path, const RunRecord& record) {
  RowCheck fit{record};
  if (std::error_code unreadable; !exists(path, unreadable) && !unreadable) return {};

  std::map<std::size_t, Row> by_index;
  std::istringstream lines{read_input(path, journal_input)};
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    try {
      const std::optional<Row> row = row_on_line(line, !lines.eof());
      if (!row) continue;
      fit.check(*row);
      check_order(row->run, by_index);
      by_index[row->run.index] = *row;
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}:{}: {}; undo any edit, or delete that line and run again with --resume",
                      path.string(), number, error.what()));
    }
  }
  if (by_index.size() > record.shard_runs) {
    refuse_record(record, fmt::format("shard.runs is {}, and {} has {} rows", record.shard_runs,
                                      path.string(), by_index.size()));
  }
  std::vector<Row> rows;
  for (auto& entry : by_index) rows.push_back(std::move(entry.second));
  return rows;
}

}  // namespace pollab
