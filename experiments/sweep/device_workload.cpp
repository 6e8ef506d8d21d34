#include "pollab/experiments/sweep/device_workload.hpp"

#include <iomanip>
#include <sstream>

#include "pollab/backends/device/launcher/config.hpp"
#include "pollab/backends/device/launcher/own_copies.hpp"
#include "pollab/backends/registry/open_rank.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/experiments/workloads/report.hpp"
#include "pollab/launch/run.hpp"
#include "pollab/mpi/host/rank_settings.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab {
namespace {

SettingList workload_keys(WorkloadConfig& workload) {
  SettingList keys;
  declare_settings(keys, workload);
  return keys;
}

std::string describe_for_ranks(WorkloadConfig workload, std::uint64_t seed) {
  std::ostringstream text;
  text << seed << ' ' << std::quoted(workload_keys(workload).save());
  for (const StepConfig& step : workload.steps) text << ' ' << std::quoted(step.name);
  return text.str();
}

/// Each rank took itself to be alone on its node.
void put_ranks_on_nodes(device::DeviceResult& run, const WorkloadConfig& workload) {
  const std::size_t steps = workload.pattern == "steps" ? workload.steps.size() : 0;
  for (std::size_t rank = 0; rank < run.ranks.size(); ++rank) {
    auto report = workloads::Report::decode(run.job.reports.at(rank), steps);
    report.totals.node = run.ranks[rank].node;
    run.job.reports[rank] = report.encode();
  }
}

}  // namespace

RunOutcome run_workload_on_device(const Point& point, Backend backend) {
  check_workload(point.workload, point.job);
  device::DeviceResult run = device::run_own_copies(
      *backend, point,
      {std::string{workload_rank_option}, describe_for_ranks(point.workload, point.job.seed)},
      mpi::settings_for_ranks(*backend_named("verbs"), point, point.program.plugins));
  const bool ok = run.job.status == JobStatus::ok;
  if (ok) put_ranks_on_nodes(run, point.workload);
  RunOutcome outcome = outcome_of(
      point, backend, run.job, ok ? summarize(point.workload, point.job, run.job) : Measurement{});
  outcome.notes = run.notes;
  if (ok) outcome.library = device::own_engine_name;
  return outcome;
}

void be_workload_rank(const std::string& description) {
  const std::unique_ptr<launch::Bootstrap> bootstrap = launch::Bootstrap::join_inherited();
  if (bootstrap == nullptr) {
    throw InputError{std::string{workload_rank_option} +
                     " is for the ranks that pollab starts; use pollab run --backend device"};
  }
  mpi::RankSettings settings;
  settings.decode(bootstrap->settings());
  JobSpec job{.ranks = bootstrap->size(), .engine = settings.engine};

  WorkloadConfig workload;
  std::istringstream words{description};
  std::string values;
  words >> job.seed >> std::quoted(values);
  for (std::string name; words >> std::quoted(name);) workload.steps.push_back({.name = name});
  workload_keys(workload).restore(values);

  const auto open = [&](launch::Bootstrap& joined) {
    return open_rank_on(settings.backend, joined, job.engine, settings.backend_settings);
  };
  launch::be_rank(*bootstrap, job, open, make_rank_main(workload, job));
}

}  // namespace pollab
