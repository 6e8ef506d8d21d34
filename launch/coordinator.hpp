// Sees one job through: seats its ranks, serves their exchanges, and decides how it ended.
#pragma once

#include <string>
#include <vector>

#include "pollab/launch/link.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::launch {

struct Outcome {
  ProgramResult result;
  /// The diagnosis is that of an InputError.
  bool refused = false;
  /// A launched process has gone.
  bool allocation_broken = false;

  static Outcome from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message() const;
};

/// Takes a link for each rank, and returns when all their processes have ended.
[[nodiscard]] Outcome coordinate(const std::vector<Link*>& links, const EngineConfig& config,
                                 const Placement& placement, const std::string& settings);

}  // namespace pollab::launch
