// A profile's parameters as plain numbers: picoseconds, bytes, GB/s, or for a probe curve the
// nanoseconds at its last point. Names leave out "platform.".
#pragma once

#include <string>
#include <string_view>

#include "pollab/simmodels/profile.hpp"

namespace pollab::calibration {

[[nodiscard]] ProfileParameter& parameter_named(Profile& profile, std::string_view name);
[[nodiscard]] double magnitude(const Profile& profile, std::string_view name);

/// Keeps four significant digits, and the key's range. A curve keeps its shape, and a range that
/// the profile gave is dropped, since it was about other hardware.
void set_magnitude(Profile& profile, std::string_view name, double value);
/// Makes the parameter's range reach from its value to this one. A curve has no range.
void widen_range(Profile& profile, std::string_view name, double value);
void set_origin(Profile& profile, std::string_view name, Origin origin, std::string source);

[[nodiscard]] double four_digits(double value);

}  // namespace pollab::calibration
