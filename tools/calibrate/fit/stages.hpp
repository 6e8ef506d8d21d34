// Which parameters are fitted to which observations. All else stays as the base profile has it.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

using ObservationTest = std::function<bool(const Observation&)>;

/// One unknown of a fit.
struct Knob {
  /// They keep their proportions, since the data cannot tell them apart.
  std::vector<std::string_view> parameters;
  /// What hardware could have, for the first parameter, in the units of parameters.hpp.
  double least = 0;
  double most = 0;
  /// It is fitted only if each of these holds for some observation.
  std::vector<ObservationTest> evidence;

  [[nodiscard]] bool is_decided_by(const Observations& covered) const;
};

struct Stage {
  ObservationTest covers;
  std::vector<Knob> knobs;
  /// Moving a parameter by a factor of e costs as much as this relative error at one point. That
  /// holds in place whatever the data leaves undecided.
  double pull_to_base = 0.02;
};

/// Each builds on those before it.
[[nodiscard]] std::vector<Stage> fit_stages();

/// Whether the observation is of one pair of spinning ranks on different nodes.
[[nodiscard]] bool is_plain_pair(const Observation& observation);
/// Whether its messages are long, and its link as fast as the generation's.
[[nodiscard]] bool shows_full_rate(const Observation& observation);

}  // namespace pollab::calibration
