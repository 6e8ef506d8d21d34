// Notes on what keeps a sweep from being judged as it asks.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// On measures that no run reports, and on what to set where measured computation hides the
/// differences.
[[nodiscard]] std::vector<std::string> notices_of_measures(const Results& results);

}  // namespace pollab
