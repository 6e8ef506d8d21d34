// What the simulator says of measured points.
#pragma once

#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/residuals.hpp"

namespace pollab::calibration {

/// Runs the engine on the profile's hardware, with the workloads that `pollab run` has.
[[nodiscard]] Residuals predict(const Profile& profile, const Observations& observations);

}  // namespace pollab::calibration
