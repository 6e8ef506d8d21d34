#include "pollab/tools/calibrate/predict.hpp"

#include <algorithm>

#include "pollab/tools/calibrate/batch.hpp"

namespace pollab::calibration {
namespace {

/// Simulated iterations differ only in where in its pass a poller is, so few are needed unless the
/// pass is a good part of the time. With too few, the fit sees steps where it needs a slope.
void pace_for_simulation(const Observation& observation, WorkloadConfig& workload) {
  workload.warmup = 1;
  workload.iterations = 1;
  if (observation.benchmark == Benchmark::bandwidth && observation.bytes <= 1024)
    workload.iterations = 2;
  if (observation.benchmark == Benchmark::latency && observation.bytes <= 16 << 10) {
    const bool is_brief = observation.setup.one_node() && observation.bytes <= 32;
    workload.iterations =
        is_brief || observation.reference || observation.setup.polled_rings() > 8 ? 400 : 16;
  }
}

/// The place in `runs` of the observation, made in `setup`. Sources often repeat a run.
std::size_t add_run(Observations& runs, Observation observation, const Setup& setup) {
  observation.setup = setup;
  const auto same = std::ranges::find_if(runs, [&](const Observation& run) {
    return run.setup == setup && run.benchmark == observation.benchmark &&
           run.bytes == observation.bytes && run.window == observation.window &&
           run.reference.has_value() == observation.reference.has_value();
  });
  const auto place = static_cast<std::size_t>(same - runs.begin());
  if (place == runs.size()) runs.push_back(std::move(observation));
  return place;
}

}  // namespace

Residuals predict(const Profile& profile, const Observations& observations) {
  Observations runs;
  for (const Observation& seen : observations) {
    add_run(runs, seen, seen.setup);
    if (seen.reference) add_run(runs, seen, seen.reference->setup);
  }
  PlatformConfig platform;
  apply_profile(profile, platform);
  const std::vector<double> figures = repeat_observations(
      runs, reference_simulator(), [&](const Observation& observation, Point& point) {
        point.platform.hardware = platform.hardware;
        describe_system(observation.setup, point.platform);
        pace_for_simulation(observation, point.workload);
      });

  Residuals residuals;
  for (const Observation& seen : observations) {
    double figure = figures[add_run(runs, seen, seen.setup)];
    if (seen.reference)
      figure += seen.reference->measured - figures[add_run(runs, seen, seen.reference->setup)];
    residuals.push_back({seen, figure});
  }
  return residuals;
}

}  // namespace pollab::calibration
