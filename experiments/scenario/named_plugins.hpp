// The arguments of --plugin.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Adds the libraries to the scenario's. They replace a recorded run's copy of the same file, and
/// any copy that cannot be loaded beside them: one with a strategy of the same name, or one built
/// for another pollab. Returns a note for each copy that goes.
std::vector<std::string> add_named_plugins(Scenario& scenario,
                                           const std::vector<std::string>& paths);

}  // namespace pollab
