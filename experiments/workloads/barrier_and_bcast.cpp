// Timed as the OSU benchmarks time them: each rank's time in the call, which follows a barrier.
#include <cmath>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

void line_up(Session& session) {
  collectives::run(session.endpoint, session.world(), collectives::barrier);
}

void run_barrier(Session& session) {
  if (!session.is_step()) line_up(session);
  session.iterate([&](Iteration iteration) {
    session.cool_caches_before(iteration);
    session.record(session.duration_of([&] { line_up(session); }), 0);
  });
}

// Without the barrier, the root would run ahead, and the time would be that of a stream. In a step,
// that is for the other steps to decide.
void run_bcast(Session& session) {
  constexpr Rank root = 0;
  const Bytes data = session.allocate();
  session.iterate([&](Iteration iteration) {
    const Payload payload = Payload::of(root, iteration);
    if (session.rank == root) payload.fill(data);
    if (!session.is_step()) line_up(session);
    session.cool_caches_before(iteration);
    const Picoseconds time = session.duration_of([&] {
      collectives::run(session.endpoint, session.world(), collectives::broadcast, data, root);
    });
    session.check(data, payload, root);
    session.record(time, session.rank == root ? 0 : 1);
  });
}

Demand barrier_demand(const WorkloadConfig& /*config*/, const JobSpec& spec) {
  return {.peers_per_rank = 2 * std::ceil(std::log2(spec.ranks))};
}

Demand bcast_demand(const WorkloadConfig& config, const JobSpec& spec) {
  Demand demand = barrier_demand(config, spec);
  demand.payloads = demand.queued = spec.ranks;
  return demand;
}

}  // namespace

Pattern barrier_pattern() {
  return {.name = "barrier",
          .help = "A barrier of all ranks.",
          .plan = without_plan<run_barrier>,
          .demand = barrier_demand};
}

Pattern bcast_pattern() {
  return {.name = "bcast",
          .help = "A broadcast from rank 0, after a barrier that is not timed.",
          .plan = without_plan<run_bcast>,
          .demand = bcast_demand};
}

}  // namespace pollab::workloads
