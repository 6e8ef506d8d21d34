#include "pollab/experiments/results/folder.hpp"

#include <fmt/core.h>

#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/results/json.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

constexpr const char* record_name = "run.json";
constexpr const char* journal_name = "rows.jsonl";
constexpr const char* csv_name = "results.csv";

/// The paths of the files that the scenario reads, in a fixed order.
std::vector<std::string*> input_paths(Scenario& scenario) {
  std::vector<std::string*> paths;
  for (std::string& plugin : scenario.plugins) paths.push_back(&plugin);
  for (auto& file : scenario.recorded_platform_files) paths.push_back(&file.second);
  return paths;
}

std::vector<std::string> input_contents(Scenario scenario) {
  std::vector<std::string> contents;
  for (const std::string* path : input_paths(scenario)) contents.push_back(read_file(*path));
  return contents;
}

std::string journal_of(const std::vector<Row>& rows) {
  std::string journal;
  for (const Row& row : rows) journal += row_to_json(row) + '\n';
  return journal;
}

Row parse_journal_line(const std::string& line, const RunRecord& record) {
  Row row = row_from_json(line);
  if (row.run.index >= record.total_runs || row.run.variant >= record.variants.size() ||
      row.coordinates.size() != record.axes.size()) {
    throw InputError("this row belongs to another sweep");
  }
  return row;
}

std::vector<Row> read_journal(const fs::path& path, const RunRecord& record) {
  if (!fs::exists(path)) return {};
  std::string journal = read_file(path);
  // A last line without its end was cut short by a kill or a full disk.
  journal.erase(journal.rfind('\n') + 1);

  std::map<std::size_t, Row> by_index;
  std::istringstream lines{journal};
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    try {
      const Row row = parse_journal_line(line, record);
      by_index[row.run.index] = row;
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}; delete that line, and run again with --resume",
                                   path.string(), number, error.what()));
    }
  }
  std::vector<Row> rows;
  for (auto& entry : by_index) rows.push_back(std::move(entry.second));
  return rows;
}

void remove_result(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) throw InputError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

template <class Write>
void write_resumably(Write write) {
  try {
    write();
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) +
                     "; the rows saved so far are kept, so make room and run again with --resume");
  }
}

}  // namespace

bool holds_results(const fs::path& folder) {
  std::error_code unreadable;  // Writing will then fail, and say why.
  return fs::exists(folder / record_name, unreadable) ||
         fs::exists(folder / csv_name, unreadable) || fs::exists(folder / journal_name, unreadable);
}

void remove_results(const fs::path& folder) {
  for (const char* name : {csv_name, journal_name, record_name}) remove_result(folder / name);
}

bool names_recorded_run(const fs::path& path) {
  std::error_code unreadable;  // Reading it as a scenario will say why.
  return fs::is_directory(path, unreadable) || path.filename() == record_name;
}

RunRecord load_record(const fs::path& path) {
  const fs::path file = path.filename() == record_name ? path : path / record_name;
  if (!fs::exists(file)) {
    throw InputError(fmt::format("there is no {}; name a folder that --out wrote", file.string()));
  }
  try {
    RunRecord record = record_from_json(read_file(file), file.string());
    for (std::string* input : input_paths(record.scenario)) {
      *input = fs::absolute(file).parent_path() / *input;
    }
    return record;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Results load_results(const fs::path& folder) {
  if (folder.filename() == record_name) return load_results(fs::absolute(folder).parent_path());
  Results results{.record = load_record(folder)};
  results.rows = read_journal(folder / journal_name, results.record);
  return results;
}

std::string mismatch_between(const RunRecord& left, const RunRecord& right) {
  const std::string place = first_difference(left, right);
  if (!place.empty()) return "they differ in " + place;
  if (input_contents(left.scenario) == input_contents(right.scenario)) return "";
  return "their plug-ins or platform files differ";
}

ResultsWriter::ResultsWriter(fs::path folder, const RunRecord& record, IfPresent if_present)
    : folder_(std::move(folder)), was_vacant_(!holds_results(folder_)) {
  if (was_vacant_) {
    start_afresh(record);
  } else if (if_present == IfPresent::replace) {
    replacement_ = record;
  } else if (if_present == IfPresent::resume) {
    take_up(record);
  } else {
    throw InputError(
        fmt::format("{} already holds results; name another folder, or add --resume "
                    "to finish them or --force to replace them",
                    folder_.string()));
  }
}

void ResultsWriter::start_afresh(const RunRecord& record) const {
  // Read first, since a repeated run's inputs may be this folder's own copies.
  const std::vector<std::string> contents = input_contents(record.scenario);
  remove_results(folder_);

  RunRecord stored = record;
  const std::vector<std::string*> paths = input_paths(stored.scenario);
  for (std::size_t at = 0; at < paths.size(); ++at) {
    *paths[at] = fmt::format("inputs/{}/{}", at + 1, fs::path(*paths[at]).filename().string());
    replace_file(folder_ / *paths[at], contents[at]);
  }
  replace_file(folder_ / record_name, record_to_json(stored));
}

void ResultsWriter::take_up(const RunRecord& record) {
  Results earlier = load_results(folder_);
  std::string mismatch = mismatch_between(earlier.record, record);
  if (mismatch.empty() && earlier.record.shard != record.shard) {
    mismatch = fmt::format("it holds --shard {}/{}", earlier.record.shard.number,
                           earlier.record.shard.count);
  }
  if (!mismatch.empty()) {
    throw InputError(
        fmt::format("cannot resume {0} with this sweep: {1}; `pollab run {0} --out {0} "
                    "--resume` finishes it as it was begun",
                    folder_.string(), mismatch));
  }
  const std::size_t dropped = std::erase_if(
      earlier.rows, [](const Row& row) { return row.outcome.status == JobStatus::error; });
  kept_rows_ = std::move(earlier.rows);
  if (dropped > 0) remove_result(folder_ / csv_name);
  write_resumably([&] { replace_file(folder_ / journal_name, journal_of(kept_rows_)); });
}

void ResultsWriter::replace_old_results() {
  if (replacement_) start_afresh(*replacement_);
  replacement_.reset();
}

void ResultsWriter::append(const Row& row) {
  replace_old_results();
  write_resumably([&] { append_to_file(folder_ / journal_name, row_to_json(row) + '\n'); });
}

void ResultsWriter::abandon() const {
  if (was_vacant_) remove_result(folder_ / record_name);
}

void ResultsWriter::finish(const Results& results) {
  replace_old_results();
  write_resumably([&] {
    replace_file(folder_ / journal_name, journal_of(results.rows));
    replace_file(folder_ / csv_name, format_csv(tabulate_rows(results)));
  });
}

}  // namespace pollab
