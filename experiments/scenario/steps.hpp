// A scenario's steps. It holds them as keys like any others, "workload.step.NAME.KEY": those that
// give a pattern say which steps there are, and in what order.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// In their order. Throws InputError if there are too many.
[[nodiscard]] std::vector<std::string> step_names(const Scenario& scenario);

/// Throws InputError if the assignment names a step that the scenario's file lacks, for a slip in a
/// name must not add one.
void check_step_is_known(const Scenario& scenario, const Assignment& assignment);

}  // namespace pollab
