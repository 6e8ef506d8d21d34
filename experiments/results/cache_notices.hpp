// Sentences on whether a sweep's computation cooled the caches as its user may think.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// On a working set that was given and cannot have its whole effect, or that was not given to
/// ranks that computed. A program counts as computing if it did so for this long for each message.
[[nodiscard]] std::vector<std::string> notices_of_caches(const Results& results,
                                                         Picoseconds least_computation = {});

}  // namespace pollab
