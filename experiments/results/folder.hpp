// The folder that --out names: run.json, copies of the inputs, a journal of the rows, and
// results.csv once they are all there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/results/results.hpp"

namespace pollab {

inline constexpr const char* record_name = "run.json";
inline constexpr const char* journal_name = "rows.jsonl";
inline constexpr const char* csv_name = "results.csv";
inline constexpr const char* report_name = "report.html";

/// Where the copy of an input lies within a results folder. They are numbered from 1.
[[nodiscard]] std::filesystem::path input_folder(std::size_t number);

[[nodiscard]] bool holds_results(const std::filesystem::path& folder);

/// Whether the path is a results folder or its run.json, and not a scenario file.
[[nodiscard]] bool names_recorded_run(const std::filesystem::path& path);

/// Takes the folder or its run.json. The scenario's inputs point at the folder's copies.
[[nodiscard]] RunRecord load_record(const std::filesystem::path& path);

/// The rows saved so far; see `Results::complete`. Throws InputError if the folder is damaged.
[[nodiscard]] Results load_results(const std::filesystem::path& folder);

/// The results of a finished folder that this pollab could not resume, since another wrote it.
[[nodiscard]] std::optional<Results> load_finished_by_other_pollab(
    const std::filesystem::path& folder);

/// Why two records cannot share their rows. Empty if they can.
[[nodiscard]] std::string mismatch_between(const RunRecord& left, const RunRecord& right);

/// run.json and the copies of its inputs, held in memory: a repeated run's inputs may lie in the
/// very folder that they are to replace.
class RecordFiles {
 public:
  explicit RecordFiles(RunRecord record);
  void write_to(const std::filesystem::path& folder) const;

 private:
  struct File {
    std::filesystem::path name;
    std::string content;
    FileKind kind = FileKind::data;
  };
  std::vector<File> files_;
};

}  // namespace pollab
