// Sentences on what could mislead in a sweep's results.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// One, if the verbs backend had all of a job's ranks on one node.
[[nodiscard]] std::vector<std::string> notices_of_unused_device(const Results& results);

/// All of them, with that one.
[[nodiscard]] std::vector<std::string> notices_about(const Results& results);

}  // namespace pollab
