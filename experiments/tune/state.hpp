// The folder that `tune --out` names. Whatever stops a search, it stays fit to resume.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/writer.hpp"

namespace pollab::tune {

/// Of the journal of runs.
inline constexpr int state_format_version = 1;

/// By file name.
using Outputs = std::map<std::string, std::string>;

/// Every name that a search may write in its folder.
[[nodiscard]] const std::vector<std::string>& output_names();

/// It is the folder's only writer for as long as it lives. Its functions throw InputError, with the
/// remedy, if the folder cannot be used or written.
class StateFolder {
 public:
  /// Runs are kept only for a `record` of the same scenario, inputs and backend.
  StateFolder(std::filesystem::path folder, const RunRecord& record, IfPresent if_present);

  /// The lines of the runs that it held.
  [[nodiscard]] const std::string& saved_runs() const { return saved_runs_; }
  void add_run(const std::string& name, const RunOutcome& outcome);
  /// Also removes those of `output_names` that an earlier search left.
  void write_outputs(const Outputs& outputs);

 private:
  void take_up(const RunRecord& record);
  void begin_afresh();

  std::filesystem::path folder_;
  WriteLock lock_;
  std::string saved_runs_;
  /// What was there stays until there is a new run, in case the search cannot even start.
  std::optional<RecordFiles> replacement_;
};

/// By name, from `StateFolder::saved_runs`.
[[nodiscard]] std::map<std::string, RunOutcome> parse_saved_runs(const std::string& lines);

}  // namespace pollab::tune
