#include "pollab/launch/run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <thread>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/coordinating/coordinator.hpp"
#include "pollab/launch/joining/star.hpp"

namespace pollab::launch {
namespace {

/// Like RankProcess, and is told which rank it is.
using RankBody = std::function<void(Rank rank, int socket)>;

struct Job {
  const JobSpec& spec;
  Nodes nodes;
  std::string settings;
  RankBody body;

  [[nodiscard]] Rank ranks_per_node() const {
    return nodes == Nodes::one ? spec.ranks : spec.ranks_per_node;
  }
  [[nodiscard]] RankProcess process_for(Rank rank) const {
    return [this, rank](int socket) { body(rank, socket); };
  }
};

JobEnding broken_allocation(const std::string& diagnosis) {
  return {.result = {.job = {.status = JobStatus::error, .diagnosis = diagnosis},
                     .exit_status = 1,
                     .joined = true},
          .allocation_broken = true};
}

void check_local_size(Rank ranks) {
  const Rank most_ranks = std::max(1024, static_cast<Rank>(std::thread::hardware_concurrency()));
  if (ranks > most_ranks) {
    throw InputError{"a local launch starts at most " + std::to_string(most_ranks) +
                     " ranks, not " + std::to_string(ranks) +
                     "; use srun or mpirun, or --backend sim"};
  }
}

JobEnding run_locally(const Job& job) {
  check_local_size(job.spec.ranks);
  static const Topologies only_machine{{machine_name(), Topology::of_this_machine()}};
  std::deque<Child> children;
  std::vector<ControlLine*> lines;
  for (Rank rank = 0; rank < job.spec.ranks; ++rank)
    lines.push_back(&children.emplace_back(job.process_for(rank)));
  const Placement blocks = Placement::in_blocks(job.spec.ranks, std::max(job.ranks_per_node(), 1));
  return coordinate(lines, job.spec.engine, {job.nodes, blocks, only_machine}, job.settings);
}

JobEnding run_as_lead(const Job& job, const Seating& seating) {
  std::optional<Child> child;
  std::vector<ControlLine*> lines;
  for (const Rank process : seating.process_of) {
    if (process == 0) {
      lines.push_back(&child.emplace(job.process_for(static_cast<Rank>(lines.size()))));
    } else {
      lines.push_back(&star().remotes[static_cast<std::size_t>(process)]);
    }
  }
  JobEnding ending = coordinate(lines, job.spec.engine,
                                {job.nodes, seating.placement, star().topologies}, job.settings);
  star().broadcast(ending.message(!job.spec.reports_to_lead_only));
  return ending;
}

/// Passes messages between the lead and this process's rank, if it has one, until the ending.
JobEnding run_as_relay(const Job& job, const Seating& seating) {
  Remote& lead = star().remotes.front();
  std::optional<Child> child;
  const std::vector<Rank>& seated = seating.process_of;
  const auto seat = std::find(seated.begin(), seated.end(), allocation().process);
  if (seat != seated.end())
    child.emplace(job.process_for(static_cast<Rank>(seat - seated.begin())));

  for (;;) {
    for (const auto& [line, message] : await_messages({child ? &*child : nullptr, &lead})) {
      if (line == 0) {
        lead.send(message);
      } else if (message.kind == ControlMessage::Kind::broadcast) {
        return JobEnding::from(message);
      } else if (message.kind == ControlMessage::Kind::lost) {
        return broken_allocation("rank 0 is lost: its launched process was killed or cut off");
      } else {
        child->send(message);
      }
    }
  }
}

JobEnding run_in_allocation(const Job& job) {
  if (star().broken) return broken_allocation("not run, because a launched process has been lost");
  const Seating seating = seat_ranks(job.spec.ranks, job.ranks_per_node(), star().machine_of);
  JobEnding ending =
      allocation().is_lead() ? run_as_lead(job, seating) : run_as_relay(job, seating);
  star().broken = ending.allocation_broken;
  return ending;
}

ProgramResult run_anywhere(const Job& job) {
  allow_many_descriptors();
  allow_locked_memory();
  JobEnding ending = allocation().launched() ? run_in_allocation(job) : run_locally(job);
  if (ending.refused) throw InputError{ending.result.job.diagnosis};
  return std::move(ending.result);
}

[[noreturn]] void become_program(const Program& program, Rank rank, int socket) {
  // Far from the numbers that shell scripts redirect, and left open across `exec`.
  constexpr int lowest_number = 100;
  setenv(socket_variable, std::to_string(fcntl(socket, F_DUPFD, lowest_number)).c_str(), 1);
  std::vector<std::string> environment = program.environment;
  for (std::string& assignment : environment) putenv(assignment.data());
  if (rank != 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (program.output_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);

  std::vector<char*> words;
  for (const std::string& word : program.command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  Socket{Descriptor{socket}}.send(
      {.kind = ControlMessage::Kind::refused,
       .parts = {with_errno("cannot start \"" + program.command.front() + "\"") +
                 "; give the path of an executable file"}});
  _exit(2);
}

}  // namespace

void be_rank(Bootstrap& bootstrap, const JobSpec& spec, const EndpointFactory& factory,
             const RankMain& rank_main) {
  bootstrap.pin_application_thread();
  // Outside the block, so that a failure is reported without waiting for a progress thread to end.
  std::shared_ptr<Endpoint> endpoint;
  try {
    bootstrap.working_set() = WorkingSet{spec.working_set_bytes};
    endpoint = factory(bootstrap);
    bootstrap.watch(*endpoint);
    std::string report = rank_main(*endpoint);
    endpoint->finalize();
    bootstrap.finish(std::move(report));
  } catch (const std::exception& error) {
    bootstrap.fail(error);
  }
  endpoint.reset();
  std::fflush(nullptr);
  _exit(0);
}

void check_placement(const JobSpec& spec, Nodes nodes) {
  if (!allocation().launched()) return check_local_size(spec.ranks);
  static_cast<void>(
      seat_ranks(spec.ranks, Job{spec, nodes, {}, {}}.ranks_per_node(), star().machine_of));
}

JobResult run_job(const JobSpec& spec, Nodes nodes, const EndpointFactory& factory,
                  const RankMain& rank_main) {
  const auto body = [&](Rank, int socket) {
    Bootstrap bootstrap{socket};
    be_rank(bootstrap, spec, factory, rank_main);
  };
  return run_anywhere({spec, nodes, {}, body}).job;
}

ProgramResult run_program(const JobSpec& spec, Nodes nodes, const Program& program) {
  if (program.command.empty()) throw InputError{"no program is named"};
  return run_anywhere({spec, nodes, program.settings,
                       [&](Rank rank, int socket) { become_program(program, rank, socket); }});
}

}  // namespace pollab::launch
