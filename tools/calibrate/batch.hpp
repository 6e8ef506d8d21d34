// Repeats observations, several to a job, since starting a job costs more than running most of
// them.
#pragma once

#include <functional>
#include <vector>

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// Adds what `point_of` leaves open: the hardware or the device, and the iterations.
using PointFinisher = std::function<void(const Observation&, Point&)>;

/// Runs the job, and throws RunError unless it succeeds.
[[nodiscard]] JobResult run_or_throw(const Point& point, Backend backend, const RankMain& program);

/// The figure for each observation, in their order.
[[nodiscard]] std::vector<double> repeat_observations(const Observations& observations,
                                                      Backend backend, const PointFinisher& finish);

}  // namespace pollab::calibration
