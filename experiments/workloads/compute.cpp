// Computation alone, as a step between others.
#include <cmath>

#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

Picoseconds draw_computation(const Session& session, Iteration iteration) {
  const std::uint64_t word =
      mix(mix(session.seed, static_cast<std::uint64_t>(session.rank)), iteration);
  const double from_minus_one_to_one = std::ldexp(static_cast<double>(word), -63) - 1;
  return std::chrono::round<Picoseconds>(session.config.compute *
                                         (1 + session.config.imbalance * from_minus_one_to_one));
}

void run_compute(Session& session) {
  session.iterate([&](Iteration iteration) {
    const Picoseconds computation = draw_computation(session, iteration);
    session.record(session.duration_of([&] { session.endpoint.compute(computation); }), 0);
  });
}

}  // namespace

Pattern compute_pattern() {
  return {.name = "compute",
          .help = "Every rank computes for workload.compute, and sends nothing.",
          .plan = without_plan<run_compute>,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.peers_per_rank = 0};
          }};
}

}  // namespace pollab::workloads
