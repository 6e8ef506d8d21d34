#include "pollab/experiments/sweep/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/own_library.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/job/path_summary.hpp"
#include "pollab/mpi/host/report.hpp"
#include "pollab/mpi/simulated/run.hpp"

namespace pollab {
namespace {

bool ranks_share_process(Backend backend) {
  return backend->processes.run == nullptr;
}

mpi::ProgramResult run_ranks(const Point& point, Backend backend, const mpi::Program& program) {
  require_backend(backend);
  if constexpr (POLLAB_RANKS_CAN_SHARE_PROCESS) {
    if (ranks_share_process(backend))
      return mpi::run_simulated(point, program, point.program.shared_globals);
  }
  JobSetup setup = point;
  setup.job.reports_to_lead_only = true;
  return mpi::run_processes(*backend, setup, point.program.plugins, program);
}

}  // namespace

Measurement measure_program(const JobResult& job) {
  std::vector<mpi::RankReport> reports;
  for (const std::string& bytes : job.reports) reports.push_back(mpi::RankReport::decode(bytes));
  const bool any_marked = std::ranges::any_of(reports, &mpi::RankReport::marked);
  if (any_marked && std::ranges::none_of(reports, &mpi::RankReport::started)) {
    fmt::print(stderr,
               "note: no rank called MPI_Pcontrol(1), so time_us runs only from MPI_Init to "
               "MPI_Pcontrol(0).\n");
  }

  Measurement result;
  std::map<Rank, Footprint> nodes;
  for (const mpi::RankReport& report : reports) {
    result.add_footprint(report.footprint, nodes[report.node]);
    if (any_marked && !report.marked) continue;
    result.counters += report.counters;
    add_traffic(result.traffic.cells, report.traffic);
    result.rank_time_ps += static_cast<std::uint64_t>(report.time.count());
    result.time_us =
        std::max(result.time_us, std::chrono::duration<double, std::micro>{report.time}.count());
  }
  result.traffic.ranks_per_block = ranks_per_traffic_block(static_cast<Rank>(reports.size()));
  RecordedPaths paths = job.paths;
  for (std::size_t rank = 0; rank < paths.ranks.size(); ++rank) {
    if (any_marked && !reports[rank].marked) paths.ranks[rank] = {};
  }
  result.critical_path = summarize_paths(paths, TimeOfRun::slowest_sum);
  result.p99_us = result.time_us;  // The run is a single sample.
  if (result.rank_time_ps == 0) return result;
  result.bandwidth_mb_s = static_cast<double>(result.counters.message_bytes) / result.time_us;
  result.cpu_busy_fraction =
      static_cast<double>(result.counters.cpu_busy_ps) / static_cast<double>(result.rank_time_ps);
  return result;
}

void check_program(const Point& point, Backend backend) {
  if (backend->capabilities.runs_own_library) return check_on_own_library(point, backend);
  [[maybe_unused]] const mpi::Executable executable{{.command = command_words(point.program)}};
  if (!ranks_share_process(backend)) return;
  if constexpr (POLLAB_RANKS_CAN_SHARE_PROCESS) mpi::check_simulated(executable);
}

ProgramOutcome run_program(const Point& point, Backend backend, ProgramOutput output) {
  if (backend->capabilities.runs_own_library) return run_on_own_library(point, backend, output);
  const mpi::Program program{.command = command_words(point.program),
                             .output_to_stderr = output == ProgramOutput::to_stderr,
                             .environment = point.program.environment};
  mpi::ProgramResult result = run_ranks(point, backend, program);
  if (!result.joined && result.exit_status == 0) {
    result.job.status = JobStatus::error;
    result.job.diagnosis = "the program ended without calling MPI_Init";
  }
  return {
      shared_outcome_of(point, backend, result.job, [&] { return measure_program(result.job); }),
      result.exit_status};
}

}  // namespace pollab
