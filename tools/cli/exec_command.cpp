#include <fmt/core.h>

#include <optional>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/cache_notices.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/path/path_tables.hpp"
#include "pollab/experiments/results/writer.hpp"
#include "pollab/experiments/slurm/shell.hpp"
#include "pollab/experiments/sweep/batch_watch.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/program.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/job/command_parts.hpp"
#include "pollab/tools/cli/format_rows.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/scenario_options.hpp"
#include "pollab/tools/cli/table_format.hpp"
#include "pollab/tools/cli/trace_options.hpp"

namespace pollab {
namespace {

class ExecCommand final : public Command {
 public:
  void declare(OptionList& options) override {
    options.insert(
        options.end(),
        {{"program", &words_, "The program and its arguments, after --", "PROGRAM", true},
         {"-n,--ranks", &ranks_, "The size of the job, unless the scenario gives it", "RANKS"},
         {"--scenario", &scenario_path_, "Take the platform and the engine from this file", "FILE"},
         {"--shared-globals", &shared_globals_,
          "Simulate all ranks with one set of globals, for a program that writes to none"}});
    scenario_options_.declare(options);
    options.insert(
        options.end(),
        {format_option(format_,
                       "Print the results, and send the program's output to standard error"),
         {"--explain", &explain_, "Print the results, with the critical path of a simulated run"},
         {"--out", &folder_, "Save results.csv and run.json here", "DIR"},
         {"--force", &force_, "Replace the results that --out already holds"},
         {"--jobs", &jobs_, "Accepted as in `run`, though there is only one job", "N"}});
    progress_.declare(options);
    trace_options_.declare(options);
  }

  int run() override {
    if (explain_ && format_.empty()) format_ = "table";
    const Plan plan = make_plan();
    const Run& only_run = plan.runs().front();
    trace_options_.prepare(plan, folder_);
    Point point = plan.point(only_run);
    trace_options_.apply(only_run, point);
    point.platform.records_critical_path = explain_;
    require_backend(plan.backend());
    check_program(point, plan.backend());
    check_point(point, plan.backend());

    const Copies copies{plan.backend()};
    copies.require_same_work(plan, plan.runs());
    progress_.start(copies.is_lead(), /*shares_terminal=*/true);
    Results results{.record = make_record(plan)};
    copies.lead_does([&] {
      if (!folder_.empty())
        writer_.emplace(folder_, results.record, force_ ? IfPresent::replace : IfPresent::refuse);
      return std::string{};
    });
    const ProgramOutcome ended = execute(point, plan.backend());
    results.rows.push_back(make_row(plan, only_run, ended.outcome));

    const auto conclude = [&] {
      present(results);
      return std::string{};
    };
    // A launcher kills every copy once one fails, so the others wait until the lead has said why.
    if (!copies.one_has_gone()) {
      copies.lead_does(conclude);
    } else if (copies.is_lead()) {
      conclude();
    }
    return ended.exit_status;
  }

 private:
  [[nodiscard]] Plan make_plan() const {
    if (force_ && folder_.empty()) throw InputError("--force needs --out DIR");
    if (ranks_ == "p") throw InputError("-np is mpirun's; write -n RANKS");
    LoadedScenario loaded = scenario_options_.load(scenario_path_);
    Scenario& scenario = loaded.scenario;
    const auto set = [&](const char* origin, const char* key, SettingValue value) {
      override_setting(scenario, {.key = key, .values = {std::move(value)}, .origin = origin});
    };
    set("exec", "workload.pattern", "program");
    set("exec", "workload.command", shell_line(words_));
    if (shared_globals_) set("--shared-globals", "workload.shared_globals", true);
    if (!ranks_.empty()) set("-n", "ranks", ranks_);
    if (find_assignment(scenario.settings, "ranks") == nullptr)
      set("exec", "ranks", ranks_of_parts());

    Plan plan = plan_of(std::move(loaded));
    if (plan.runs().size() != 1) {
      throw InputError(fmt::format(
          "exec makes one run, and these settings make {}; choose one with --variant and --set, or "
          "give workload.pattern = \"program\" to pollab run",
          plan.runs().size()));
    }
    return plan;
  }

  /// One for each part of the command that does not give its own number.
  [[nodiscard]] std::int64_t ranks_of_parts() const {
    const std::vector<CommandPart> parts = split_into_parts(words_);
    if (parts.size() == 1 && parts.front().ranks == 0)
      throw InputError("say how many ranks to start: pollab exec -n RANKS -- PROGRAM");
    std::int64_t ranks = 0;
    for (const CommandPart& part : parts) ranks += std::max(part.ranks, 1);
    return ranks;
  }

  [[nodiscard]] ProgramOutcome execute(const Point& point, Backend backend) {
    BatchWatch watch{1, [&point](std::size_t) { return point; }, backend};
    watch.begin(0);
    try {
      return run_program(point, backend,
                         format_.empty() ? ProgramOutput::to_stdout : ProgramOutput::to_stderr);
    } catch (const InputError&) {
      if (writer_) writer_->abandon();
      throw;
    }
  }

  void present(const Results& results) {
    const RunOutcome& outcome = results.rows.front().outcome;
    if (outcome.status != JobStatus::ok) {
      const std::string& why = outcome.diagnosis;
      fmt::print(stderr, "pollab: {}: {}\n", status_name(outcome.status),
                 why.substr(0, why.find_last_not_of('\n') + 1));
    }
    if (!format_.empty()) fmt::print("{}", format_rows(results, format_, explain_));
    // Without results of its own, exec stands in for mpirun, and keeps as quiet as it safely can.
    const bool gives_results = !format_.empty() || !folder_.empty();
    std::fflush(stdout);
    if (explain_) show_notes(notices_of_missing_paths(results));
    if (gives_results) {
      show_notes(caveats_of(results));
    } else {
      show_notes(notices_of_ignored_keys(results.record));
      // Less than this between two messages evicts next to nothing.
      show_notes(notices_of_caches(results, std::chrono::microseconds{50}));
      show_notes(notices_of_platform_files(results));
      show_notes(notices_of_own_library(results));
      show_notes(notices_of_unused_device(results));
      show_notes(notices_of_infeasibility(results));
    }
    if (!writer_) return;
    writer_->append(results.rows.front());
    writer_->finish(results);
    note_results_set_aside(folder_);
  }

  std::vector<std::string> words_;
  std::string ranks_;
  std::string scenario_path_;
  bool shared_globals_ = false;
  ScenarioOptions scenario_options_;
  std::string format_;
  std::string folder_;
  bool force_ = false;
  bool explain_ = false;
  std::int64_t jobs_ = 1;
  ProgressOptions progress_;
  TraceOptions trace_options_;
  /// Only the lead has one.
  std::optional<ResultsWriter> writer_;
};

}  // namespace

CommandEntry exec_command() {
  return {"exec", "Run an MPI program, simulated or on a real backend",
          std::make_unique<ExecCommand>()};
}

}  // namespace pollab
