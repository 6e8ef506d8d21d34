#include "pollab/backends/sim/rank.hpp"

namespace pollab::sim {

static_assert(Fabric<SimFabric>);

SimRank::SimRank(Cluster& cluster, Rank rank)
    : fabric(RankSetup{cluster, rank, reception, outbox, tests}),
      reception(fabric.host(), tests),
      tests(fabric.host()),
      outbox(fabric.host(), reception, tests) {}

std::string SimRank::describe_wait() const {
  return endpoint_ != nullptr ? endpoint_->describe_wait() : "";
}

bool SimRank::is_stuck() {
  if (reception.finished_at != never || tests.waits_for_ever()) return true;
  const Thread* progress = fabric.host().progress_thread();
  return fabric.poller().is_stuck(fabric.host().application) &&
         (progress == nullptr || fabric.poller().is_stuck(*progress));
}

void SimRank::list_working_set(WorkingSet set) {
  SimHost& host = fabric.host();
  LineList lines{static_cast<const Actor*>(&host.application)};
  lines.add(&fabric, sizeof fabric);
  reception.list_working_set(lines);
  tests.list_working_set(lines, set);
  if (set == WorkingSet::messages) {
    fabric.remote().list_working_set(lines);
    outbox.list_working_set(lines);
  }
  list_engine(lines, set);
  if (program_memory != nullptr) program_memory->list_working_set(lines, set);
  if (host.recorder != nullptr) lines.add(host.recorder, sizeof *host.recorder);
  host.application.set_working_set(lines);
}

}  // namespace pollab::sim
