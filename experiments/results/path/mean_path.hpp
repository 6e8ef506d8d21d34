// One critical path for the repetitions of a point.
#pragma once

#include <vector>

#include "pollab/experiments/measurement.hpp"

namespace pollab {

/// Gives `mean` the mean of their paths, if all have one, and the first map of traffic. The parts
/// are scaled to its `time_us`, which is a geometric mean. The slowest rank is the slowest run's.
void add_mean_path(const std::vector<const Measurement*>& repetitions, Measurement& mean);

}  // namespace pollab
