// Where a built-in workload could not use the collective algorithm that was named.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// One for each algorithm that gave way to another because the data was too short to share out.
[[nodiscard]] std::vector<std::string> notices_of_algorithms(const Results& results);

}  // namespace pollab
