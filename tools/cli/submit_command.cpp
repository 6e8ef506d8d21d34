#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/set_aside.hpp"
#include "pollab/experiments/slurm/jobs.hpp"
#include "pollab/experiments/slurm/shell.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/files/write_lock.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/scenario_options.hpp"

namespace pollab {
namespace {

class SubmitCommand final : public Command {
  void declare(OptionList& options) override {
    options = {
        {"scenario", &path_, "A scenario file, or a results folder to repeat", "PATH", true},
        {"sbatch-options", &sbatch_options_, "After \"--\": passed to sbatch", "OPTION"},
        {"--shards", &shards_, "How many tasks share the sweep", "N", true},
        {"--out", &folder_, "Where the scripts, logs, shards and merged results go", "DIR", true},
        {"--prologue", &prologue_, "Shell commands that each job runs first; repeatable", "LINE"},
        {"--dry-run", &dry_run_, "Print the scripts; write and submit nothing"},
        {"--force", &force_, "Replace the results that --out already holds"},
        {"--resume", &resume_, "Submit again, to finish the shards that were cut short"}};
    scenario_options_.declare(options);
  }

  int run() override {
    if (force_ && resume_) throw InputError("give --force or --resume, not both");
    const Plan plan = plan_of(scenario_options_.load(path_));
    require_backend(plan.backend());
    const Submission submission = make_submission(plan);
    if (!plan.backend()->capabilities.joins_launcher) check_points_here(plan);
    const RunRecord record = make_record(plan);
    show_notes(notices_of_ignored_keys(record));
    show_notes(notices_of_lone_runs(record));
    if (dry_run_) {
      print(array_job(submission, plan));
      print(merge_job(submission, "ARRAY_JOB_ID"));
    } else {
      submit(submission, plan);
    }
    return exit_success;
  }

  [[nodiscard]] Submission make_submission(const Plan& plan) const {
    const auto shards = static_cast<std::size_t>(
        parse_integer_option("--shards", SettingKind::count, {1, max_runs}, shards_));
    if (runs_of_shard(plan, {shards, shards}).empty())
      throw InputError("--shards " + shards_ + " would leave a shard with no run; use fewer");
    Submission submission{.program = std::filesystem::read_symlink("/proc/self/exe"),
                          .working_folder = std::filesystem::current_path(),
                          .folder = std::filesystem::absolute(folder_),
                          .shards = shards,
                          .sbatch_options = sbatch_options_};
    for (const std::string& line : prologue_) submission.prologue += line + '\n';
    for (const std::string& option : sbatch_options_) {
      if (option.starts_with("-a") || option.starts_with("--array"))
        throw InputError(option + ": --shards sets the array; leave this option out");
    }
    return submission;
  }

  /// Points that join a launcher depend on the nodes that they get, so only their jobs check them.
  static void check_points_here(const Plan& plan) {
    std::uint64_t most_bytes = 0;
    plan.check_points([&](const Point& point) {
      check_point(point, plan.backend());
      most_bytes = std::max(most_bytes, estimate_point_bytes(point, plan.backend()));
    });
    fmt::print(stderr,
               "note: the largest point needs about {:.0f} MiB; sbatch's --mem sets a limit.\n",
               mebibytes(most_bytes));
  }

  static void print(const BatchJob& job) {
    fmt::print("{}\n{}\n", shell_line(job.command), job.script);
  }

  void submit(const Submission& submission, const Plan& plan) const {
    make_folder(submission.folder);
    std::optional<WriteLock> lock{std::in_place, std::vector{submission.folder}};
    lock->confirm();
    check_no_shard_runs(submission);
    const bool submitted_before = holds_results(submission.plan_folder());
    const bool resumes = resume_ && submitted_before;
    if ((submitted_before || holds_results(submission.folder)) && !force_ && !resumes) {
      throw InputError(folder_ + " is in use; name another folder, or add " +
                       (submitted_before ? "--resume to finish its shards or " : "") +
                       "--force to replace its results");
    }
    const RunRecord record = make_record(plan, {1, submission.shards});
    const BatchJob array = array_job(submission, plan);
    if (resumes) check_same_sweep(submission, record);
    const std::string array_id = resumes
                                     ? save_and_submit(array)
                                     : submit_afresh(submission, record, array, submitted_before);
    fmt::print("job {} runs the {} shards\n", array_id, submission.shards);
    note_results_set_aside(folder_);
    try {
      const BatchJob merge = merge_job(submission, array_id);
      replace_file(merge.script_path, merge.script);
      lock.reset();  // The merge may start at once, and writes the folder itself.
      fmt::print("job {} then merges them into {}\n", submit_job(merge), folder_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}. The shards are queued all the same; after them, run: {}",
                                   error.what(), merge_command_line(submission)));
    }
  }

  /// Each lock is given up at once, for the tasks that are about to take it.
  static void check_no_shard_runs(const Submission& submission) {
    std::error_code absent;
    for (const auto& shard :
         std::filesystem::directory_iterator{submission.shards_folder(), absent})
      std::ignore = WriteLock{{shard.path()}};
  }

  void check_same_sweep(const Submission& submission, const RunRecord& record) const {
    const RunRecord earlier = load_record(submission.plan_folder());
    check_model_can_resume(earlier, folder_);
    std::string mismatch = mismatch_between(earlier, record);
    if (mismatch.empty() && earlier.shard != record.shard)
      mismatch = fmt::format("it has {} shards", earlier.shard.count);
    if (mismatch.empty()) return;
    throw InputError(fmt::format(
        "cannot resume {} with this sweep: {}; `{}` finishes it as it was begun", folder_, mismatch,
        shell_line({"pollab", "submit", submission.plan_folder(), "--shards",
                    std::to_string(earlier.shard.count), "--out", folder_, "--resume"})));
  }

  /// A task may start at once, so the folder is made ready first, and put back if Slurm refuses.
  static std::string submit_afresh(const Submission& submission, const RunRecord& record,
                                   const BatchJob& array, bool submitted_before) {
    const RecordFiles plan_files{record};
    const SetAside earlier{submission.folder, submitted_before
                                                  ? submitted_paths()
                                                  : std::vector<std::filesystem::path>{}};
    try {
      plan_files.write_to(submission.plan_folder());
      return save_and_submit(array);
    } catch (const InputError&) {
      remove_path(submission.plan_folder());
      earlier.undo();
      throw;
    }
  }

  static std::string save_and_submit(const BatchJob& job) {
    replace_file(job.script_path, job.script);
    return submit_job(job);
  }

  std::string path_;
  ScenarioOptions scenario_options_;
  std::vector<std::string> sbatch_options_;
  std::string shards_;
  std::string folder_;
  std::vector<std::string> prologue_;
  bool dry_run_ = false;
  bool force_ = false;
  bool resume_ = false;
};

}  // namespace

CommandEntry submit_command() {
  return {"submit", "Run a sweep on Slurm, as a job array and a merge",
          std::make_unique<SubmitCommand>()};
}

}  // namespace pollab
