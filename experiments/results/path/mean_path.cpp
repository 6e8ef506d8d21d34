#include "pollab/experiments/results/path/mean_path.hpp"

#include <algorithm>

namespace pollab {
namespace {

void add_phase(std::vector<PhaseTimes>& phases, const PhaseTimes& phase, double weight) {
  auto same = std::ranges::find(phases, phase.name, &PhaseTimes::name);
  if (same == phases.end()) same = phases.insert(same, {.name = phase.name});
  same->parts.add(phase.parts, weight);
}

}  // namespace

void add_mean_path(const std::vector<const Measurement*>& repetitions, Measurement& mean) {
  for (const Measurement* each : repetitions) {
    if (mean.traffic.cells.empty()) mean.traffic = each->traffic;
  }
  const auto has_path = [](const Measurement* each) { return each->critical_path.has_value(); };
  if (repetitions.empty() || !std::ranges::all_of(repetitions, has_path)) return;

  double sum_us = 0;
  for (const Measurement* each : repetitions) sum_us += each->time_us;
  const double weight = sum_us > 0 ? mean.time_us / sum_us : 0;
  CriticalPath path;
  double slowest_us = -1;
  for (const Measurement* each : repetitions) {
    const CriticalPath& own = *each->critical_path;
    path.parts.add(own.parts, weight);
    for (const PhaseTimes& phase : own.phases) add_phase(path.phases, phase, weight);
    path.slowest_rank_parts.add(own.slowest_rank_parts, weight);
    if (own.slowest_rank_parts.total_us() <= slowest_us) continue;
    slowest_us = own.slowest_rank_parts.total_us();
    path.slowest_rank = own.slowest_rank;
  }
  mean.critical_path = std::move(path);
}

}  // namespace pollab
