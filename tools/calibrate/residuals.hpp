// Predictions set against what was measured.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "pollab/experiments/results/table.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

struct Residual {
  Observation observation;
  double predicted = 0;

  /// Positive if the prediction is the larger.
  [[nodiscard]] double error_percent() const {
    return 100 * (predicted / observation.measured - 1);
  }
  /// At least 1, whichever is the larger.
  [[nodiscard]] double error_factor() const {
    return std::max(predicted / observation.measured, observation.measured / predicted);
  }
};

using Residuals = std::vector<Residual>;

/// A line for each point.
[[nodiscard]] Table residual_table(const Residuals& residuals);
/// The median and the worst absolute error, for each series and use.
[[nodiscard]] Table residual_summary(const Residuals& residuals);
/// For each system and kind of benchmark, and for all collectives together: the median and worst
/// factor of error, and how many predictions lie on each side.
[[nodiscard]] Table summary_by_system(const Residuals& residuals);
/// Notes that count the points that are missed, and name the lines of those that are far off.
[[nodiscard]] std::vector<std::string> describe_misses(const Residuals& residuals);

}  // namespace pollab::calibration
