// Fits what one mechanism adds to another, from runs of both on the same nodes.
#pragma once

#include <string>
#include <vector>

#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// Uses the observations that have a reference. Each system has one vote, and where they differ the
/// parameter gets their range. Returns the names of those that it has set, which are not in
/// `fixed`.
std::vector<std::string> fit_differences(Profile& profile, const Observations& observations,
                                         const std::vector<std::string>& fixed);

}  // namespace pollab::calibration
