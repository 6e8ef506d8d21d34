// Sentences on a profile's costs and an adapter's queues, where they act otherwise than expected.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// On old profiles, on queues whose size was raised in vain, and on connections that were timed.
[[nodiscard]] std::vector<std::string> notices_of_hardware(const Results& results);

}  // namespace pollab
