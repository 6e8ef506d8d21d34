// The two Slurm jobs of a sweep: an array with a task for each shard, and the merge after it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/plan.hpp"

namespace pollab {

/// Its paths are absolute.
struct Submission {
  std::filesystem::path program;
  /// Where the jobs run, so that a relative path means what it meant to the user.
  std::filesystem::path working_folder;
  std::filesystem::path folder;
  std::size_t shards = 1;
  /// Shell commands that each job runs first.
  std::string prologue;
  std::vector<std::string> sbatch_options;

  /// Holds the scenario as it was submitted, so that later edits do not reach queued jobs.
  [[nodiscard]] std::filesystem::path plan_folder() const;
  [[nodiscard]] std::filesystem::path shards_folder() const;
};

/// What a submission leaves beside the merged results, relative to its folder.
[[nodiscard]] std::vector<std::filesystem::path> submitted_paths();

struct BatchJob {
  std::filesystem::path script_path;
  std::string script;
  /// From "sbatch" to the script's path.
  std::vector<std::string> command;
};

[[nodiscard]] BatchJob array_job(const Submission& submission, const Plan& plan);
[[nodiscard]] BatchJob merge_job(const Submission& submission, const std::string& array_id);

/// What the merge job runs, for a shell.
[[nodiscard]] std::string merge_command_line(const Submission& submission);

/// Runs the command, and returns the job's number. Throws InputError if Slurm does not take it.
std::string submit_job(const BatchJob& job);

}  // namespace pollab
