// One variable of workload.environment, as a key of its own: "workload.environment.NAME".
#pragma once

#include <optional>
#include <string>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab::tune {

/// The NAME, if the key is such a one.
[[nodiscard]] std::optional<std::string> variable_in(const std::string& key);

/// The key of the scenario that this one changes: itself, unless it is a variable.
[[nodiscard]] std::string key_that_holds(const std::string& key);

/// Nothing unless the scenario gives it, and no rule could change that.
[[nodiscard]] std::optional<std::string> value_of_variable(const Scenario& scenario,
                                                           const std::string& name);

/// Keeps the other variables, in the scenario and in its rules.
void set_variable(Scenario& scenario, const std::string& name, const std::string& value);

}  // namespace pollab::tune
