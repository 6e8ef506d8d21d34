// Exchanges with a few neighbours: fixed ones in a grid, or ones that change.
#include <algorithm>
#include <array>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/round.hpp"

namespace pollab::workloads {
namespace {

/// The fastest-varying dimension first.
using Grid = std::array<Rank, 3>;
constexpr std::size_t halo_directions = 2 * std::tuple_size_v<Grid>;

/// The grid with the least surface, which is the one nearest to a cube.
Grid balanced_grid(Rank ranks) {
  const auto girth = [](const Grid& grid) { return grid[0] + grid[1] + grid[2]; };
  Grid best{1, 1, ranks};
  for (Rank x = 1; x <= ranks / x / x; ++x) {
    if (ranks % x != 0) continue;
    for (Rank y = x; y <= ranks / x / y; ++y) {
      const Grid grid{x, y, ranks / x / y};
      if (ranks / x % y == 0 && girth(grid) < girth(best)) best = grid;
    }
  }
  return best;
}

void run_halo(Session& session, const Grid& grid) {
  NeighbourRound round{session, halo_directions};
  Rank stride = 1;
  for (std::size_t dimension = 0; dimension < grid.size(); ++dimension) {
    const Rank extent = grid[dimension];
    const Rank here = session.rank / stride % extent;
    const Rank down = session.rank + ((here + extent - 1) % extent - here) * stride;
    const Rank up = session.rank + ((here + 1) % extent - here) * stride;
    round.directions[2 * dimension] = {.to = down, .from = up};
    round.directions[2 * dimension + 1] = {.to = up, .from = down};
    stride *= extent;
  }
  round.run();
}

RankProgram plan_halo(const WorkloadConfig& /*config*/, const JobSpec& spec) {
  return [grid = balanced_grid(spec.ranks)](Session& session) { run_halo(session, grid); };
}

/// All ranks draw the same distances round a circle, so being neighbours is mutual.
void draw_neighbours(const Session& session, std::uint64_t phase, NeighbourRound& round) {
  const Rank size = session.size;
  const std::size_t pairs = round.directions.size() / 2;
  // One distance from each stretch of the half circle, which makes them distinct if they can be.
  const std::size_t farthest = static_cast<std::size_t>(std::max(1, (size - 1) / 2));
  const std::size_t stretch = std::max<std::size_t>(1, farthest / pairs);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const std::size_t drawn = pair * stretch + mix(session.seed, phase * pairs + pair) % stretch;
    const auto distance = static_cast<Rank>(1 + drawn % farthest);
    const Rank ahead = (session.rank + distance) % size;
    const Rank behind = (session.rank + size - distance) % size;
    round.directions[2 * pair] = {.to = behind, .from = ahead};
    round.directions[2 * pair + 1] = {.to = ahead, .from = behind};
  }
}

void run_phases(Session& session) {
  const std::uint32_t phase_iterations = session.config.phase_iterations;
  NeighbourRound round{session, session.config.neighbours};
  session.iterate([&](Iteration iteration) {
    if (iteration % phase_iterations == 0 || iteration == session.first_timed())
      draw_neighbours(session, iteration / phase_iterations, round);
    session.cool_caches_before(iteration);
    session.record(round.play(iteration), round.payloads());
  });
}

RankProgram plan_phases(const WorkloadConfig& config, const JobSpec& /*spec*/) {
  if (config.neighbours % 2 != 0) {
    throw InputError{"workload.neighbours: they come in pairs, one on each side; use " +
                     std::to_string(config.neighbours + 1)};
  }
  return run_phases;
}

Demand neighbour_demand(double ranks, double neighbours, double phases) {
  return {.payloads = ranks * (neighbours + 1),
          .queued = ranks * neighbours,
          .peers_per_rank = neighbours * phases};
}

}  // namespace

Pattern halo_pattern() {
  return {.name = "halo",
          .help = "Every rank exchanges with its six neighbours in a periodic 3-D grid.",
          .plan = plan_halo,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& spec) {
            return neighbour_demand(spec.ranks, halo_directions, 1);
          }};
}

Pattern phases_pattern() {
  return {.name = "phases",
          .help = "Every rank exchanges with a few neighbours, which change from time to time.",
          .least_ranks = 2,
          .plan = plan_phases,
          .demand = [](const WorkloadConfig& config, const JobSpec& spec) {
            const std::uint32_t changes =
                (config.warmup + config.iterations - 1) / config.phase_iterations;
            return neighbour_demand(spec.ranks, config.neighbours, changes + 1);
          }};
}

}  // namespace pollab::workloads
