// What `pollab doctor` reports. This header needs no libibverbs.
#pragma once

#include <vector>

#include "pollab/backends/entry/finding.hpp"
#include "pollab/backends/verbs/config.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

/// Looks at this machine as a rank would, in a job of `ranks` that are each on a node of their own.
[[nodiscard]] std::vector<Finding> examine(const EngineConfig& engine, const VerbsConfig& config,
                                           Rank ranks);

}  // namespace pollab::verbs
