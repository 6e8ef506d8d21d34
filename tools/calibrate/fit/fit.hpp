// Adjusts a profile until the simulator repeats a set of observations.
#pragma once

#include <string>
#include <vector>

#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

struct Fit {
  Profile profile;
  /// Parameters that ended on a bound, for the user to read.
  std::vector<std::string> notes;
};

/// Finding out what the data has decided, and how far systems differ, takes more runs.
enum class FitDetail : std::uint8_t { values, origins_and_ranges };

/// Only observations marked `fitted` count. A parameter that none of them speaks of, or that is
/// named in `fixed`, stays as it is in `base`.
[[nodiscard]] Fit fit_profile(Profile base, const Observations& observations,
                              std::vector<std::string> fixed = {},
                              FitDetail detail = FitDetail::origins_and_ranges);

}  // namespace pollab::calibration
