#include "pollab/experiments/results/folder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/journal.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/platform_files.hpp"
#include "pollab/experiments/results/record_json.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

struct Input {
  std::string* path = nullptr;
  FileKind kind = FileKind::data;
  bool is_platform_file = false;
};

/// The files that the scenario reads, in a fixed order.
std::vector<Input> inputs_of(Scenario& scenario) {
  std::vector<Input> inputs;
  for (std::string& plugin : scenario.plugins) inputs.push_back({&plugin});
  for (auto& file : scenario.recorded_platform_files)
    inputs.push_back({.path = &file.second, .is_platform_file = true});
  for (auto& program : scenario.recorded_programs)
    inputs.push_back({&program.second.copy, FileKind::program});
  return inputs;
}

std::string read_saved_input(const std::string& path) {
  return read_input(path, saved_input);
}

/// The order in which plug-ins were named does not matter.
void sort_by_content(std::vector<std::string>& paths) {
  std::ranges::sort(paths, {}, read_saved_input);
}

std::string mismatch_of_inputs(Scenario left, Scenario right, Backend backend) {
  for (const auto& [name, file] : left.recorded_workload_files) {
    const auto other = right.recorded_workload_files.find(name);
    if (other != right.recorded_workload_files.end() && other->second.checksum != file.checksum)
      return "they differ in the content of " + name;
  }
  sort_by_content(left.plugins);
  sort_by_content(right.plugins);
  // A folder that was saved without its programs has nothing to hold them against.
  if (left.recorded_programs.empty() || right.recorded_programs.empty())
    left.recorded_programs = right.recorded_programs = {};
  const std::vector<Input> ours = inputs_of(left);
  const std::vector<Input> theirs = inputs_of(right);
  if (ours.size() != theirs.size()) return "they differ in their plug-ins or programs";
  for (std::size_t at = 0; at < ours.size(); ++at) {
    const std::string& our = *ours[at].path;
    const std::string& their = *theirs[at].path;
    if (read_saved_input(our) != read_saved_input(their))
      return fmt::format("{} differs from {}", their, our);
    if (ours[at].is_platform_file && !name_the_same_content(our, their, backend))
      return fmt::format("a file that {} names differs from the one that {} names", their, our);
  }
  return "";
}

fs::path record_file(const fs::path& path) {
  fs::path file = path.filename() == record_name ? path : path / record_name;
  if (std::error_code unreadable; !fs::exists(file, unreadable) && !unreadable)
    throw InputError(fmt::format("there is no {}; name a folder that --out wrote", file.string()));
  return file;
}

RunRecord parse_record(const std::string& text, const fs::path& file) {
  try {
    RunRecord record = record_from_json(text, file.string());
    for (const Input& input : inputs_of(record.scenario)) {
      *input.path = fs::absolute(file).parent_path() / *input.path;
    }
    return record;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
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
  const fs::path file = record_file(path);
  return parse_record(read_input(file, record_input), file);
}

Results load_results(const fs::path& folder) {
  const fs::path file = record_file(folder);
  const std::string text = read_input(file, record_input);
  Results results{.record = parse_record(text, file)};
  results.rows = read_journal(file.parent_path() / journal_name, results.record);
  // Readers take no lock, so --force may have put another sweep's rows there meanwhile.
  if (read_input(file, record_input) != text)
    throw InputError(folder.string() + " was replaced while it was being read; try again");
  return results;
}

std::optional<Results> load_finished_by_other_pollab(const fs::path& folder) {
  const RunRecord record = load_record(folder);
  if (record.pollab_version == POLLAB_VERSION && record.model == model_version) return std::nullopt;
  Results results = load_results(folder);
  const bool may_retry = record.pollab_version == POLLAB_VERSION && !is_of_other_model(record) &&
                         std::ranges::any_of(results.rows, ended_in_error);
  if (!results.complete() || may_retry) return std::nullopt;
  return results;
}

std::string mismatch_between(const RunRecord& left, const RunRecord& right) {
  if (left.backend == right.backend && left.backend->capabilities.simulates &&
      left.model != right.model) {
    return fmt::format("they are of versions {} and {} of the simulator's model", left.model,
                       right.model);
  }
  const std::string place = first_difference(left, right);
  if (!place.empty()) return "they differ in " + place;
  return mismatch_of_inputs(left.scenario, right.scenario, left.backend);
}

RecordFiles::RecordFiles(RunRecord record) {
  const std::vector<std::string>& plugins = record.scenario.plugins;
  std::vector<std::string>& originals = record.scenario.plugin_originals;
  while (originals.size() < plugins.size()) originals.push_back(plugins[originals.size()]);
  std::size_t number = 0;
  for (const Input& input : inputs_of(record.scenario)) {
    const fs::path name = input_folder(++number) / fs::path(*input.path).filename();
    files_.push_back({name, read_saved_input(*input.path), input.kind});
    if (input.is_platform_file) {
      for (const auto& [source, place] : files_named_in(*input.path, record.backend))
        files_.push_back({input_folder(number) / place, read_saved_input(source)});
    }
    *input.path = name;
  }
  // Last, so that a folder with a record has its inputs.
  files_.push_back({record_name, record_to_json(record)});
}

void RecordFiles::write_to(const fs::path& folder) const {
  for (const File& file : files_) replace_file(folder / file.name, file.content, file.kind);
}

}  // namespace pollab
