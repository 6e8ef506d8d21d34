// A profile's parameters, as settings.
#pragma once

#include <string>

#include "pollab/simmodels/profile.hpp"

namespace pollab {

/// The keys that a profile gives, for parsing and showing values only.
[[nodiscard]] const SettingList& hardware_settings();

/// As in "100 ns" or "12.2 GB/s", which the key's setting parses back exactly.
[[nodiscard]] std::string shown_value(const ProfileParameter& parameter);

}  // namespace pollab
