#include "pollab/experiments/results/folder.hpp"

#include <fmt/core.h>

#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/record_json.hpp"
#include "pollab/experiments/results/row_json.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

struct Input {
  std::string* path = nullptr;
  FileKind kind = FileKind::data;
};

/// The files that the scenario reads, in a fixed order.
std::vector<Input> inputs_of(Scenario& scenario) {
  std::vector<Input> inputs;
  for (std::string& plugin : scenario.plugins) inputs.push_back({&plugin});
  for (auto& file : scenario.recorded_platform_files) inputs.push_back({&file.second});
  for (auto& program : scenario.recorded_programs)
    inputs.push_back({&program.second.copy, FileKind::program});
  return inputs;
}

std::string mismatch_of_inputs(Scenario left, Scenario right) {
  // A folder that was saved without its programs has nothing to hold them against.
  if (left.recorded_programs.empty() || right.recorded_programs.empty())
    left.recorded_programs = right.recorded_programs = {};
  const std::vector<Input> ours = inputs_of(left);
  const std::vector<Input> theirs = inputs_of(right);
  if (ours.size() != theirs.size()) return "they differ in their plug-ins or programs";
  for (std::size_t at = 0; at < ours.size(); ++at) {
    if (read_file(*ours[at].path) == read_file(*theirs[at].path)) continue;
    return fmt::format("{} differs from {}", *theirs[at].path, *ours[at].path);
  }
  return "";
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

}  // namespace

fs::path input_folder(std::size_t number) {
  return fs::path{"inputs"} / std::to_string(number);
}

bool holds_results(const fs::path& folder) {
  std::error_code unreadable;  // Writing will then fail, and say why.
  return fs::exists(folder / record_name, unreadable) ||
         fs::exists(folder / csv_name, unreadable) || fs::exists(folder / journal_name, unreadable);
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
    for (const Input& input : inputs_of(record.scenario)) {
      *input.path = fs::absolute(file).parent_path() / *input.path;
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
  return mismatch_of_inputs(left.scenario, right.scenario);
}

RecordFiles::RecordFiles(RunRecord record) {
  for (const Input& input : inputs_of(record.scenario)) {
    const fs::path name = input_folder(files_.size() + 1) / fs::path(*input.path).filename();
    files_.push_back({name, read_file(*input.path), input.kind});
    *input.path = name;
  }
  // Last, so that a folder with a record has its inputs.
  files_.push_back({record_name, record_to_json(record)});
}

void RecordFiles::write_to(const fs::path& folder) const {
  for (const File& file : files_) replace_file(folder / file.name, file.content, file.kind);
}

}  // namespace pollab
