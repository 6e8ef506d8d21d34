// Results record which model of a cluster they come from, so that two are never mixed.
#pragma once

namespace pollab {

/// Raise it with any change that gives one scenario and one profile other simulated figures.
inline constexpr int model_version = 2;

}  // namespace pollab
