#include "pollab/backends/scripted/cluster.hpp"

#include <algorithm>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/make_endpoint.hpp"
#include "pollab/job/hang_report.hpp"

namespace pollab::scripted {
namespace {

Conditions with_nodes(Conditions conditions, const JobSpec& spec) {
  std::vector<Rank>& node_of = conditions.node_of;
  if (node_of.empty()) {
    for (Rank rank = 0; rank < spec.ranks; ++rank)
      node_of.push_back(rank / std::max(spec.ranks_per_node, 1));
    return conditions;
  }
  const std::set<Rank> nodes{node_of.begin(), node_of.end()};
  if (std::ssize(node_of) != spec.ranks || *nodes.begin() != 0 ||
      *nodes.rbegin() != std::ssize(nodes) - 1) {
    throw InputError("Conditions::node_of needs a node for each rank, from zero without gaps");
  }
  return conditions;
}

}  // namespace

ScriptedCluster::ScriptedCluster(JobSpec spec, Conditions conditions)
    : spec_(std::move(spec)),
      conditions_(with_nodes(std::move(conditions), spec_)),
      scheduler_(network_, conditions_.timing_seed, conditions_.most_steps),
      programs_(static_cast<std::size_t>(spec_.ranks)) {
  for (Rank rank = 0; rank < size(); ++rank) {
    fabrics_.push_back(std::make_unique<ScriptedFabric>(
        FabricSetup{rank, spec_, conditions_, network_, scheduler_}));
  }
  for (const auto& fabric : fabrics_) endpoints_.push_back(make_endpoint(*fabric, spec_.engine));
}

// Threads are unwound first, since their stacks point into the endpoints.
ScriptedCluster::~ScriptedCluster() {
  scheduler_.stop();
}

void ScriptedCluster::deliver_all() {
  std::vector<Lane> lanes;
  do {
    network_.list_deliverable(lanes);
    for (const Lane& lane : lanes) network_.deliver(lane);
  } while (!lanes.empty());
}

void ScriptedCluster::drain(Rank rank) {
  // A pass may cover only some rings, or find only a doorbell or notice that is out of date.
  const std::uint32_t enough_passes = 4 + static_cast<std::uint32_t>(size());
  for (std::uint32_t empty_passes = 0; empty_passes < enough_passes;) {
    const std::uint64_t actions = network_.actions();
    (*this)[rank].progress();
    empty_passes = network_.actions() == actions ? empty_passes + 1 : 0;
  }
}

void ScriptedCluster::run_until_quiet() {
  std::uint64_t actions = 0;
  do {
    actions = network_.actions();
    scheduler_.run_until([] { return false; });
    for (Rank rank = 0; rank < size(); ++rank) {
      if (!is_running(rank)) drain(rank);
    }
  } while (network_.actions() != actions);
}

void ScriptedCluster::start(Rank rank, std::function<void(Endpoint&)> program) {
  programs_.at(static_cast<std::size_t>(rank)) =
      scheduler_.spawn(Scheduler::Role::program, [this, rank, program = std::move(program)] {
        try {
          program((*this)[rank]);
        } catch (const std::exception& error) {
          const std::string what = error.what();
          const std::string name = "rank " + std::to_string(rank);
          throw RunError(what.find(name) == std::string::npos ? name + ": " + what : what);
        }
      });
}

JobResult ScriptedCluster::run() {
  const auto all_returned = [this] {
    return std::all_of(programs_.begin(), programs_.end(), [](const Scheduler::Thread* program) {
      return program == nullptr || Scheduler::finished(program);
    });
  };
  try {
    const Scheduler::StopReason reason = scheduler_.run_until(all_returned);
    if (reason == Scheduler::StopReason::reached) return {};
    const bool livelock = reason == Scheduler::StopReason::livelock;
    return {.status = JobStatus::hang,
            .diagnosis = (livelock ? "the ranks stay busy without end\n" : "") + describe_hang()};
  } catch (const std::exception& error) {
    return {.status = JobStatus::error, .diagnosis = error.what()};
  }
}

JobResult ScriptedCluster::run(const RankMain& rank_main) {
  // After a hang, the programs outlive this call.
  const auto reports = std::make_shared<std::vector<std::string>>(programs_.size());
  for (Rank rank = 0; rank < size(); ++rank) {
    start(rank, [reports, rank_main](Endpoint& endpoint) {
      (*reports)[static_cast<std::size_t>(endpoint.rank())] = rank_main(endpoint);
      endpoint.finalize();
    });
  }
  JobResult result = run();
  for (const Rank node : conditions_.node_of) {
    const auto sharing = static_cast<Rank>(std::ranges::count(conditions_.node_of, node));
    result.ranks_per_node = std::max(result.ranks_per_node, sharing);
  }
  if (result.status == JobStatus::ok) result.reports = *reports;
  return result;
}

bool ScriptedCluster::is_running(Rank rank) const {
  const Scheduler::Thread* program = programs_[static_cast<std::size_t>(rank)];
  return program != nullptr && !Scheduler::finished(program);
}

std::string ScriptedCluster::describe_hang() {
  std::vector<std::string> waits;
  for (const auto& endpoint : endpoints_) waits.push_back(endpoint->describe_wait());
  return hang_report(waits);
}

}  // namespace pollab::scripted
