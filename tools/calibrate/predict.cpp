#include "pollab/tools/calibrate/predict.hpp"

#include "pollab/tools/calibrate/batch.hpp"

namespace pollab::calibration {
namespace {

/// Simulated iterations differ only in where in its pass a poller is, so few are needed unless the
/// pass is a good part of the time. With too few, the fit sees steps where it needs a slope.
void pace_for_simulation(const Observation& observation, WorkloadConfig& workload) {
  workload.warmup = 1;
  workload.iterations = 1;
  if (observation.benchmark == Benchmark::alltoall) {
    // With a message for every pair of hundreds of ranks, the start of a round hardly shows.
    const bool is_long =
        observation.setup.alltoall == AlltoallAlgorithm::pairwise && observation.setup.ranks > 128;
    workload.warmup = is_long ? 0 : 1;
    workload.iterations = is_long ? 1 : 3;
  }
  if (observation.benchmark == Benchmark::bandwidth && observation.bytes <= 1024)
    workload.iterations = 2;
  if (observation.benchmark == Benchmark::latency && observation.bytes <= 16 << 10) {
    const bool is_brief = observation.setup.one_node() && observation.bytes <= 32;
    workload.iterations = is_brief || observation.setup.polled_rings() > 8 ? 400 : 16;
  }
}

}  // namespace

Residuals predict(const Profile& profile, const Observations& observations) {
  PlatformConfig platform;
  apply_profile(profile, platform);
  const std::vector<double> figures = repeat_observations(
      observations, reference_simulator(), [&](const Observation& observation, Point& point) {
        point.platform.hardware = platform.hardware;
        pace_for_simulation(observation, point.workload);
      });
  Residuals residuals;
  for (const Observation& observation : observations)
    residuals.push_back({observation, figures[residuals.size()]});
  return residuals;
}

}  // namespace pollab::calibration
