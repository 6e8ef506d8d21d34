// What `pollab doctor` reports. This header needs no libibverbs.
#pragma once

#include <string>
#include <vector>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

struct Finding {
  std::string topic;
  std::vector<std::string> lines;
  /// With its remedy, or empty.
  std::string problem;
  bool prevents_run = false;
};

/// Looks at this machine as a rank would, in a job of `ranks` that are each on a node of their own.
[[nodiscard]] std::vector<Finding> examine(const EngineConfig& engine, const VerbsConfig& config,
                                           Rank ranks);

}  // namespace pollab::verbs
