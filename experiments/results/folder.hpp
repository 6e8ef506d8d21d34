// The folder that --out names: run.json, copies of the inputs, a journal of the rows, and
// results.csv once they are all there. Whatever stops a sweep, the folder stays fit to resume.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

[[nodiscard]] bool holds_results(const std::filesystem::path& folder);

/// Leaves whatever else the folder holds.
void remove_results(const std::filesystem::path& folder);

/// Whether the path is a results folder or its run.json, and not a scenario file.
[[nodiscard]] bool names_recorded_run(const std::filesystem::path& path);

/// Takes the folder or its run.json. The scenario's inputs point at the folder's copies.
[[nodiscard]] RunRecord load_record(const std::filesystem::path& path);

/// The rows saved so far; see `Results::complete`. Throws InputError if the folder is damaged.
[[nodiscard]] Results load_results(const std::filesystem::path& folder);

/// Why two records cannot share their rows. Empty if they can.
[[nodiscard]] std::string mismatch_between(const RunRecord& left, const RunRecord& right);

/// What to do if the folder already holds results.
enum class IfPresent : std::uint8_t { refuse, replace, resume };

/// Its functions throw InputError, with the remedy, if the folder cannot be used or written.
class ResultsWriter {
 public:
  ResultsWriter(std::filesystem::path folder, const RunRecord& record, IfPresent if_present);

  /// The rows that resuming keeps. One that ended in an error is dropped, to be tried again.
  [[nodiscard]] const std::vector<Row>& kept_rows() const { return kept_rows_; }
  void append(const Row& row);
  /// Writes results.csv, and puts the journal in order.
  void finish(const Results& results);
  /// For a sweep that was refused before its first row: the folder no longer counts as taken.
  void abandon() const;

 private:
  void start_afresh(const RunRecord& record) const;
  void replace_old_results();
  void take_up(const RunRecord& record);

  std::filesystem::path folder_;
  std::vector<Row> kept_rows_;
  bool was_vacant_ = false;
  /// Old results stay until there is a new row, in case the sweep cannot even start.
  std::optional<RunRecord> replacement_;
};

}  // namespace pollab
