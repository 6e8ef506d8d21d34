// Runs a job of real processes, one for each rank. They are children of this process or, under a
// launcher, one child of each launched process; all of those then get the same result, but see
// JobSpec::reports_to_lead_only.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "pollab/job/job.hpp"
#include "pollab/launch/bootstrap.hpp"
#include "pollab/launch/placement.hpp"

namespace pollab::launch {

/// Called in each rank's process. The pointer owns the fabric too: see `own_endpoint`.
using EndpointFactory = std::function<std::shared_ptr<Endpoint>(Bootstrap&)>;

/// Throws the InputError that a run would, if this machine or the allocation cannot place the job.
void check_placement(const JobSpec& spec, Nodes nodes);

/// Forks the ranks. An InputError in any of them is thrown here; any other exception, a death or a
/// hang is in the result.
JobResult run_job(const JobSpec& spec, Nodes nodes, const EndpointFactory& factory,
                  const RankMain& rank_main);

/// The life of one such rank, from its joining to the end of its process.
[[noreturn]] void be_rank(Bootstrap& bootstrap, const JobSpec& spec, const EndpointFactory& factory,
                          const RankMain& rank_main);

/// A program whose ranks call `Bootstrap::join_inherited`, make an endpoint, `watch` it, and in the
/// end `finish`. All share this process's output, and rank 0 has its input.
struct Program {
  std::vector<std::string> command;      ///< The first word is looked up in PATH.
  std::vector<std::string> environment;  ///< "NAME=value", over this process's own.
  std::string settings;                  ///< Any bytes, for `Bootstrap::settings`.
  bool output_to_stderr = false;         ///< Keeps standard output free for results.
};

struct ProgramResult {
  /// Ok if all ranks finished and then exited with status 0.
  JobResult job;
  /// That of the first rank to fail or abort, 128 plus its signal, or 1 for a hang.
  int exit_status = 0;
  /// Whether any rank joined. If none did, the program does not use this library.
  bool joined = false;
};

/// Throws InputError if the program cannot be started.
ProgramResult run_program(const JobSpec& spec, Nodes nodes, const Program& program);

}  // namespace pollab::launch
