#include "pollab/job/path_summary.hpp"

#include <algorithm>

namespace pollab {
namespace {

using PhaseSums = std::vector<RankPath::Phase>;

void add_phases(PhaseSums& sums, const PhaseSums& more, double weight) {
  if (sums.size() < more.size()) sums.resize(more.size());
  for (std::size_t phase = 0; phase < more.size(); ++phase) {
    sums[phase].parts.add(more[phase].parts, weight);
    sums[phase].own_computing_us += weight * more[phase].own_computing_us;
  }
}

PathTimes sum_of(const PhaseSums& phases) {
  PathTimes sum;
  for (const RankPath::Phase& phase : phases) sum.add(phase.parts);
  return sum;
}

// Where all ranks compute, the path runs through the computing of whichever is last. Only what it
// has beyond a rank's own is a wait, and only that would be saved by evening out the work.
void set_apart_peer_computing(PhaseSums& phases) {
  constexpr double rounding = 1e-9;
  const auto excess_us = [](const RankPath::Phase& phase) {
    return phase.parts[PathPart::computing] - phase.own_computing_us;
  };
  double waited_us = 0;
  double all_excesses_us = 0;
  for (const RankPath::Phase& phase : phases) {
    waited_us += excess_us(phase);
    all_excesses_us += std::max(excess_us(phase), 0.0);
  }
  if (waited_us <= rounding * sum_of(phases)[PathPart::computing]) return;
  for (RankPath::Phase& phase : phases) {
    const double share_us = std::max(excess_us(phase), 0.0) * (waited_us / all_excesses_us);
    phase.parts[PathPart::peer_computing] = share_us;
    phase.parts[PathPart::computing] = std::max(phase.parts[PathPart::computing] - share_us, 0.0);
  }
}

PhaseSums time_of_rank(const RankPath& rank, TimeOfRun time) {
  PhaseSums phases;
  if (rank.spans == 0) return phases;
  add_phases(phases, rank.phases,
             time == TimeOfRun::slowest_sum ? 1 : 1 / static_cast<double>(rank.spans));
  return phases;
}

/// The first of those that only rounding tells apart.
std::size_t slowest_of(const std::vector<RankPath>& ranks, TimeOfRun time) {
  constexpr double rounding = 1e-12;
  std::size_t slowest = 0;
  double most_us = -1;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const double time_us = sum_of(time_of_rank(ranks[rank], time)).total_us();
    if (ranks[rank].spans == 0 || time_us <= most_us * (1 + rounding)) continue;
    slowest = rank;
    most_us = time_us;
  }
  return slowest;
}

}  // namespace

std::optional<CriticalPath> summarize_paths(const RecordedPaths& paths, TimeOfRun time) {
  double spans = 0;
  double timed_ranks = 0;
  for (const RankPath& rank : paths.ranks) {
    spans += static_cast<double>(rank.spans);
    timed_ranks += rank.spans > 0 ? 1 : 0;
  }
  if (spans == 0) return std::nullopt;

  const std::size_t slowest_rank = slowest_of(paths.ranks, time);
  PhaseSums slowest = time_of_rank(paths.ranks[slowest_rank], time);
  PhaseSums whole;
  for (const RankPath& rank : paths.ranks)
    add_phases(whole, rank.phases, 1 / (time == TimeOfRun::slowest_sum ? timed_ranks : spans));
  if (time != TimeOfRun::mean_of_spans) {
    // The mean rank's computing stays, or it would matter whether the late rank also ends last.
    for (std::size_t phase = 0; phase < whole.size(); ++phase)
      whole[phase].parts = phase < slowest.size() ? slowest[phase].parts : PathTimes{};
  }
  set_apart_peer_computing(whole);
  set_apart_peer_computing(slowest);

  CriticalPath path{.parts = sum_of(whole),
                    .slowest_rank = static_cast<Rank>(slowest_rank),
                    .slowest_rank_parts = sum_of(slowest)};
  if (paths.phase_names.size() == 1) return path;
  for (std::size_t phase = 0; phase < whole.size(); ++phase) {
    if (phase > 0 || whole[phase].parts.total_us() > 0)
      path.phases.push_back({paths.phase_names[phase], whole[phase].parts});
  }
  return path;
}

}  // namespace pollab
