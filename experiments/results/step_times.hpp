// What is said of a workload's steps.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// A table under its heading. Empty unless every point runs steps.
[[nodiscard]] std::string format_step_times(const RunRecord& record, const Comparison& comparison);

/// One for each step whose share of the timed iterations is not what its `every` says.
[[nodiscard]] std::vector<std::string> notices_of_steps(const Results& results);

}  // namespace pollab
