// The published measurements that the built-in profiles are fitted to and judged by. They are built
// into the program from published/measurements.csv, which names the source of every row.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// The profiles that have measurements, from the oldest hardware to the newest.
[[nodiscard]] std::vector<std::string> published_profiles();

/// Those that bear on one profile, each marked with its use. Empty for any other name.
[[nodiscard]] Observations published_observations(std::string_view profile);
/// Whether the observation is among another profile's too, where it is better judged.
[[nodiscard]] bool is_borrowed(const Observation& observation, std::string_view profile);

/// That profile, with an assumed value in the place of each that is fitted: published/NAME.toml.
[[nodiscard]] Profile published_start(std::string_view profile);

}  // namespace pollab::calibration
