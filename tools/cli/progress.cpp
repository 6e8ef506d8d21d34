#include "pollab/tools/cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/time_left.hpp"

namespace pollab {
namespace {

/// Further ones are only counted, since a sweep's failures are mostly of one kind.
constexpr std::size_t most_failures_shown = 20;

using HostClock = std::chrono::steady_clock;

/// Zero in a log.
std::size_t terminal_columns() {
  winsize terminal{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
}

// The cursor goes back to the margin, so that any other output overwrites the line.
void replace_line(const std::string& line) {
  fmt::print(stderr, "\033[K{}\r", line.substr(0, terminal_columns() - 1));
}

class Display {
 public:
  void start(std::optional<HostSeconds> interval, bool shares_terminal) {
    replaces_lines_ = !shares_terminal && terminal_columns() > 0;
    slows_down_ = !interval && !replaces_lines_;
    const double usual_s = replaces_lines_ ? 1 : terminal_columns() > 0 ? 10 : 30;
    interval_ = interval.value_or(HostSeconds{usual_s});
    started_ = last_line_ = last_step_ = HostClock::now();
    run_watch().interval =
        std::chrono::ceil<std::chrono::milliseconds>(std::min(*interval_, HostSeconds{1}));
    run_watch().tick = [this] { tick(); };
  }

  void show_step(std::size_t done, std::size_t total, const std::string& what) {
    const HostClock::time_point now = HostClock::now();
    if (done == 1) first_step_began_ = last_step_;
    last_step_ = last_line_ = now;
    steps_done_ = done;
    steps_ = total;
    const bool is_long = interval_ && now - started_ >= *interval_ && done < total;
    const std::string left = is_long ? describe_time_left(now) : "";
    const std::string line =
        fmt::format("[{}/{}] {}{}", done, total, left.empty() ? "" : "(" + left + ") ", what);
    if (terminal_columns() == 0) return fmt::print(stderr, "{}\n", line);
    replace_line(done == total ? "" : line);
  }

  bool goes_by_steps = false;

 private:
  void tick() {
    const HostClock::time_point now = HostClock::now();
    // A day's log gets some forty lines.
    const HostSeconds pause = slows_down_ ? HostSeconds{now - started_} / 5 : HostSeconds{0};
    const std::optional<BatchState> batch = BatchWatch::current_state();
    if (batch && !has_sample_of(*batch) && batch->runs == 1 && batch->share_done)
      first_sample_ = {now, *batch->share_done};
    if (!batch || now - last_line_ < std::max(*interval_, pause)) return;
    last_line_ = now;
    const std::string left = describe_time_left(now);
    const std::string line = fmt::format("{}; {}", describe_batch(*batch, now - batch->began),
                                         left.empty() ? "no estimate of the time left" : left);
    replaces_lines_ ? replace_line(line) : fmt::print(stderr, "progress: {}\n", line);
  }

  [[nodiscard]] std::string describe_time_left(HostClock::time_point now) const {
    const auto about = [](HostSeconds left, const char* scope) {
      return fmt::format("about {} left{}", describe_host_time(left), scope);
    };
    if (goes_by_steps && steps_done_ > 0 && steps_done_ < steps_) {
      const double share = static_cast<double>(steps_done_) / static_cast<double>(steps_);
      const HostSeconds left =
          *time_left(last_step_ - first_step_began_, share) - (now - last_step_);
      if (left > HostSeconds{0}) return about(left, " in this stage");
    }
    const std::optional<BatchState> batch = BatchWatch::current_state();
    const auto left = batch ? time_left_in(*batch, now) : std::nullopt;
    return left ? about(*left, goes_by_steps ? " in these runs" : "") : "";
  }

  [[nodiscard]] bool has_sample_of(const BatchState& batch) const {
    return first_sample_.time >= batch.began;
  }

  // A lone run starts up only once, and with many ranks that says little about the rest.
  [[nodiscard]] std::optional<HostSeconds> time_left_in(const BatchState& batch,
                                                        HostClock::time_point now) const {
    const double gained = batch.share_done.value_or(0) - first_sample_.share_done;
    if (!has_sample_of(batch) || gained <= 0) return time_left(now - batch.began, batch.share_done);
    return time_left(now - first_sample_.time, gained / (1 - first_sample_.share_done));
  }

  struct Sample {
    HostClock::time_point time;
    double share_done = 0;
  };

  /// Absent unless it has been started.
  std::optional<HostSeconds> interval_;
  bool replaces_lines_ = false;
  bool slows_down_ = false;
  HostClock::time_point started_;
  HostClock::time_point last_line_;
  HostClock::time_point first_step_began_;
  HostClock::time_point last_step_;
  Sample first_sample_;  ///< Of the latest lone run that said how far it was.
  std::size_t steps_done_ = 0;
  std::size_t steps_ = 0;
};

Display progress_display;

}  // namespace

void ProgressOptions::declare(OptionList& options) {
  options.insert(options.end(),
                 {{"--quiet", &quiet, "Show no progress"},
                  {"--progress-every", &interval_,
                   "How often a long simulation shows its progress, as in 300s", "TIME"}});
}

void ProgressOptions::start(bool is_lead, bool shares_terminal) const {
  std::optional<HostSeconds> interval;
  if (!interval_.empty()) {
    if (quiet) throw InputError("give --quiet or --progress-every, not both");
    constexpr double millisecond_ps = 1e9;
    interval = Picoseconds{parse_integer_option("--progress-every", SettingKind::duration,
                                                {millisecond_ps, 1e8 * millisecond_ps}, interval_)};
  }
  if (is_lead && !quiet) progress_display.start(interval, shares_terminal);
}

void estimate_by_steps() {
  progress_display.goes_by_steps = true;
}

void show_step(std::size_t done, std::size_t total, const std::string& what) {
  progress_display.show_step(done, total, what);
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
