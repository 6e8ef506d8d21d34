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
};

struct Stage {
  ObservationTest covers;
  std::vector<Knob> knobs;
};

/// Each builds on those before it.
[[nodiscard]] std::vector<Stage> fit_stages();

/// Whether the observation is of one pair of spinning ranks on different nodes.
[[nodiscard]] bool is_plain_pair(const Observation& observation);

}  // namespace pollab::calibration
