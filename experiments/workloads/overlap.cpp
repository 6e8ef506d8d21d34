// Post, compute, wait: how much of a transfer happens while the application computes.
#include <algorithm>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/experiments/workloads/round.hpp"

namespace pollab::workloads {
namespace {

/// The mean over the group, so that all of its members compute for the same time.
Picoseconds mean_over(Session& session, const collectives::Group& group, Picoseconds own) {
  const Bytes sum = std::as_writable_bytes(std::span{&own, 1});
  collectives::run(session.endpoint, group, collectives::allreduce, sum, sum,
                   collectives::Reduction{add_words, sizeof own});
  session.endpoint.forget_memory(sum);
  return own / group.size;
}

Picoseconds time_alone(Session& session, Round& round) {
  const WorkloadConfig& config = session.config;
  session.warm_up([&](Iteration iteration) { round.play(iteration); });
  session.begin_baseline();
  Picoseconds total{0};
  // Numbered after the iterations that compute, so that no payload is sent twice.
  const Iteration first = Iteration{config.warmup} + config.iterations;
  for (Iteration done = 0; done < config.iterations; ++done) total += round.play(first + done);
  return total / config.iterations;
}

/// A step has no warm-up of its own, and too few iterations for a mean.
void overlap_in_step(Session& session, const collectives::Group& group, Round& round) {
  const auto twice_alone = [&] {
    constexpr Iteration rounds = 4;
    Picoseconds total{0};
    Session::repeat(0, rounds, [&](Iteration iteration) { round.play(iteration); });
    Session::repeat(0, rounds, [&](Iteration iteration) { total += round.play(iteration); });
    return 2 * mean_over(session, group, total / std::int64_t{rounds});
  };
  const Picoseconds asked = session.config.compute;
  const Picoseconds compute = asked > Picoseconds{0} ? asked : session.once(twice_alone);
  session.measure([&](Iteration iteration) { round.play(iteration, compute); });
}

void measure_overlap(Session& session, const collectives::Group& group, Round&& round) {
  if (session.is_step()) return overlap_in_step(session, group, round);
  const Picoseconds alone =
      std::max(Picoseconds{1}, mean_over(session, group, time_alone(session, round)));
  const Picoseconds compute =
      session.config.compute > Picoseconds{0} ? session.config.compute : 2 * alone;
  session.iterate([&](Iteration iteration) {
    session.record(round.play(iteration, compute), round.payloads());
  });
  const Picoseconds exposed = session.mean_sample() - compute;
  session.give(Extra::overlap_fraction, 1 - to_microseconds(exposed) / to_microseconds(alone));
  session.give(Extra::transfer_us, to_microseconds(alone));
  session.give(Extra::compute_us, to_microseconds(compute));
}

void overlap_messages(Session& session) {
  const Rank partner = session.partner();
  if (session.rank != 0 && session.rank != partner) return;
  const Rank other = partner - session.rank;
  NeighbourRound round{session, 1};
  round.directions = {{.to = other, .from = other}};
  measure_overlap(
      session,
      {.size = 2, .self = session.rank == 0 ? 0 : 1, .stride = partner, .context = team_context},
      std::move(round));
}

template <class Collective>
void overlap_collective(Session& session) {
  measure_overlap(session, session.world(), Collective{session});
}

RankProgram plan_overlap(const WorkloadConfig& config, const JobSpec& spec) {
  if (config.transfer == OverlapTransfer::allreduce) return overlap_collective<AllreduceRound>;
  if (config.transfer == OverlapTransfer::alltoall) return overlap_collective<AlltoallRound>;
  check_partner(config, spec);
  return overlap_messages;
}

Demand overlap_demand(const WorkloadConfig& config, const JobSpec& spec) {
  if (config.transfer == OverlapTransfer::allreduce) return AllreduceRound::demand(config, spec);
  if (config.transfer == OverlapTransfer::alltoall) return AlltoallRound::demand(config, spec);
  return {.payloads = 4};
}

}  // namespace

Pattern overlap_pattern() {
  return {.name = "overlap",
          .help = "Ranks post a transfer, compute, and then wait for it.",
          .least_ranks = 2,
          .plan = plan_overlap,
          .demand = overlap_demand};
}

}  // namespace pollab::workloads
