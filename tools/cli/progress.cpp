#include "pollab/tools/cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace pollab {
namespace {

/// Further ones are only counted, since a sweep's failures are mostly of one kind.
constexpr std::size_t most_failures_shown = 20;

}  // namespace

void show_step(std::size_t done, std::size_t total, const std::string& what) {
  const std::string line = fmt::format("[{}/{}] {}", done, total, what);
  winsize terminal{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0) {
    return fmt::print(stderr, "{}\n", line);
  }
  // The cursor goes back to the margin, so that any other output overwrites the step.
  fmt::print(stderr, "\033[K{}\r", done == total ? "" : line.substr(0, terminal.ws_col - 1U));
}

void show_progress(const Results& so_far) {
  const Row& row = so_far.rows.back();
  const std::string ending = row.outcome.status == JobStatus::ok
                                 ? fmt::format("{:.3f} us", row.outcome.measurement.time_us)
                                 : std::string(status_name(row.outcome.status));
  show_step(so_far.rows.size(), so_far.record.shard_runs,
            describe_row(so_far.record, row) + ": " + ending);
}

void report_failures(const Results& results) {
  std::size_t failures = 0;
  for (const Row& row : results.rows) {
    const RunOutcome& outcome = row.outcome;
    const std::string run = describe_row(results.record, row);
    if (outcome.status != JobStatus::ok && ++failures <= most_failures_shown) {
      const std::string& why = outcome.diagnosis;
      fmt::print(stderr, "pollab: {} in {}: {}\n", status_name(outcome.status), run,
                 why.substr(0, why.find_last_not_of('\n') + 1));
    }
  }
  if (failures > most_failures_shown) {
    fmt::print(stderr, "pollab: {} more runs failed; the column \"note\" says why\n",
               failures - most_failures_shown);
  }
}

}  // namespace pollab
