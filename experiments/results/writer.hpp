// Saves a sweep as it runs. Whatever stops the sweep, its folder stays fit to resume.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "pollab/experiments/results/folder.hpp"
#include "pollab/files/write_lock.hpp"

namespace pollab {

/// What to do if the folder already holds results.
enum class IfPresent : std::uint8_t { refuse, replace, resume };

/// It is the folder's only writer for as long as it lives.
/// Its functions throw InputError, with the remedy, if the folder cannot be used or written.
class ResultsWriter {
 public:
  /// `resumable` is whether the command has --resume, for the remedies.
  ResultsWriter(std::filesystem::path folder, const RunRecord& record, IfPresent if_present,
                bool resumable = false);

  /// The rows that resuming keeps. One that ended in an error is dropped, to be tried again.
  [[nodiscard]] const std::vector<Row>& kept_rows() const { return kept_rows_; }
  void append(const Row& row);
  /// Writes results.csv, and puts the journal in order. If the sweep is whole and has no error, it
  /// deletes what --force has set aside.
  void finish(const Results& results);
  /// For a sweep that was refused before its first row: the folder no longer counts as taken.
  void abandon() const;

 private:
  void write_with_remedy(const std::function<void()>& write) const;
  void update_file(const char* name, const std::string& content) const;
  void remove(const std::filesystem::path& path) const;
  void replace_old_results();
  void take_up(const RunRecord& record);

  std::filesystem::path folder_;
  WriteLock lock_;
  std::vector<Row> kept_rows_;
  bool was_vacant_ = false;
  bool resumable_ = false;
  /// Old results stay in place until there is a new row, in case the sweep cannot even start.
  std::optional<RecordFiles> replacement_;
};

}  // namespace pollab
