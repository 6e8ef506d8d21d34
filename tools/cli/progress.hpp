// What standard error says while a sweep runs, and after it.
#pragma once

#include <string>

#include "pollab/experiments/results/results.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {

class ProgressOptions {
 public:
  void declare(OptionList& options);
  /// From now on, a long wait shows its progress and the time left. With `shares_terminal`, other
  /// output is expected meanwhile, so no line replaces another. Throws InputError.
  void start(bool is_lead, bool shares_terminal = false) const;

  bool quiet = false;

 private:
  std::string interval_;
};

/// The steps from now on each take several batches of runs, so the time left goes by the steps.
void estimate_by_steps();

/// On a terminal each step replaces the one before. In a log each has a line.
void show_step(std::size_t done, std::size_t total, const std::string& what);

/// For the last row.
void show_progress(const Results& so_far);

/// The diagnosis of each run that failed, and the limit that each infeasible one passed.
void report_failures(const Results& results);

}  // namespace pollab
