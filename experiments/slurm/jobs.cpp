#include "pollab/experiments/slurm/jobs.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdio>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/slurm/shell.hpp"

namespace pollab {
namespace {

constexpr const char* plan_path = "slurm/plan";
constexpr const char* array_script_path = "slurm/shard.sh";
constexpr const char* merge_script_path = "slurm/merge.sh";
constexpr const char* shards_path = "shards";

struct JobSize {
  Rank nodes = 1;
  Rank tasks_per_node = 1;
  Rank cores_per_task = 1;
};

/// The least that holds every point. Any shard may get the largest.
JobSize size_for(const Plan& plan) {
  JobSize size;
  const MachineNeeds needs = plan.backend()->capabilities.needs;
  if (needs == MachineNeeds::one_core) return size;
  for (const Run& run : plan.runs()) {
    const JobSpec job = plan.point(run).job;
    const Rank threads = job.engine.progress_thread == ProgressThread::off ? 1 : 2;
    if (needs == MachineNeeds::one_machine) {
      size.cores_per_task = std::max(size.cores_per_task, job.ranks * threads);
      continue;
    }
    const Rank per_node = std::clamp(job.ranks_per_node, 1, job.ranks);
    size.nodes = std::max(size.nodes, (job.ranks + per_node - 1) / per_node);
    size.tasks_per_node = std::max(size.tasks_per_node, per_node);
    size.cores_per_task = std::max(size.cores_per_task, threads);
  }
  return size;
}

// sbatch has its own quoting and patterns, so no user's text goes into a directive. Nor is the
// prologue under `set -e`: module systems are seldom written for it.
std::string batch_script(const Submission& submission, const std::vector<std::string>& directives,
                         const std::string& command) {
  std::string script = "#!/bin/bash\n";
  for (const std::string& directive : directives) script += "#SBATCH " + directive + '\n';
  script += fmt::format("\ncd {} || exit\n", shell_word(submission.working_folder));
  if (!submission.prologue.empty())
    script += boost::replace_all_copy(submission.prologue, "\r\n", "\n") + '\n';
  return script + "exec " + command + '\n';
}

/// `fixed` comes last, so that it wins over the user's options.
std::vector<std::string> sbatch_command(const Submission& submission,
                                        const std::vector<std::string>& fixed,
                                        const std::filesystem::path& script_path,
                                        const std::string& log_pattern) {
  const std::string logs = script_path.parent_path();
  if (logs.find('\\') != std::string::npos)
    throw InputError("Slurm cannot name logs in " + logs + "; use a path without a backslash");
  std::vector<std::string> words = {
      "sbatch", "--parsable",
      "--output=" + boost::replace_all_copy(logs, "%", "%%") + "/" + log_pattern};
  words.insert(words.end(), submission.sbatch_options.begin(), submission.sbatch_options.end());
  words.insert(words.end(), fixed.begin(), fixed.end());
  words.push_back(script_path);
  return words;
}

}  // namespace

std::filesystem::path Submission::plan_folder() const {
  return folder / plan_path;
}

std::filesystem::path Submission::shards_folder() const {
  return folder / shards_path;
}

std::vector<std::filesystem::path> submitted_paths() {
  return {plan_path, array_script_path, merge_script_path, shards_path};
}

BatchJob array_job(const Submission& submission, const Plan& plan) {
  const JobSize size = size_for(plan);
  std::vector<std::string> directives = {"--job-name=pollab",
                                         fmt::format("--array=1-{}", submission.shards),
                                         fmt::format("--nodes={}", size.nodes),
                                         fmt::format("--ntasks-per-node={}", size.tasks_per_node),
                                         fmt::format("--cpus-per-task={}", size.cores_per_task)};
  const Capabilities& backend = plan.backend()->capabilities;
  // A neighbour's job would be measured along with ours.
  if (!backend.shares_machine) directives.emplace_back("--exclusive");
  // Slurm's CPUs are hardware threads, and a real rank needs a whole core.
  if (backend.needs != MachineNeeds::one_core) directives.emplace_back("--threads-per-core=1");

  // Any --mpi will do, so the site's own stands. No --propagate: a rank raises its own soft limit
  // on locked memory.
  const char* launcher = backend.needs != MachineNeeds::many_nodes
                             ? ""
                             : R"(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" )";
  // With --resume, a task that Slurm requeues keeps the rows that it had.
  const std::string command = fmt::format(
      R"({}{} --shard "$SLURM_ARRAY_TASK_ID/{}" --out {}/"$SLURM_ARRAY_TASK_ID" --resume)",
      launcher, shell_line({submission.program, "run", submission.plan_folder()}),
      submission.shards, shell_word(submission.shards_folder()));
  const std::filesystem::path path = submission.folder / array_script_path;
  return {path, batch_script(submission, directives, command),
          sbatch_command(submission, {}, path, "shard-%a.log")};
}

std::string merge_command_line(const Submission& submission) {
  return fmt::format("{} merge {}/* --out {} --force", shell_word(submission.program),
                     shell_word(submission.shards_folder()), shell_word(submission.folder));
}

BatchJob merge_job(const Submission& submission, const std::string& array_id) {
  // A shard with a hang exits 1 and still has its rows, so the merge follows whatever happened.
  const std::vector<std::string> fixed = {"--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
                                          "--cpus-per-task=1", "--dependency=afterany:" + array_id};
  const std::filesystem::path path = submission.folder / merge_script_path;
  return {path,
          batch_script(submission, {"--job-name=pollab-merge"}, merge_command_line(submission)),
          sbatch_command(submission, fixed, path, "merge.log")};
}

std::string submit_job(const BatchJob& job) {
  std::FILE* output = popen(shell_line(job.command).c_str(), "r");
  if (output == nullptr) throw InputError("cannot start sbatch; are there too many processes?");
  std::string printed;
  for (int letter = 0; (letter = std::fgetc(output)) != EOF;) printed += static_cast<char>(letter);
  const int status = pclose(output);

  constexpr int command_not_found = 127;
  if (WEXITSTATUS(status) == command_not_found)
    throw InputError("sbatch is not on the PATH; run this on a login node, or add --dry-run");
  // Under --wait the status is the job's own, so only the number shows that it was taken.
  const std::string number = printed.substr(0, printed.find_first_not_of("0123456789"));
  if (number.empty()) {
    throw InputError("sbatch did not take " + job.script_path.string() +
                     "; give the options that it asks for after \"--\"");
  }
  return number;
}

}  // namespace pollab
