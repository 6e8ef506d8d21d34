// Sees one job through: seats its ranks, serves their exchanges, and decides how it ended.
#pragma once

#include <string>
#include <vector>

#include "pollab/launch/coordinating/control_line.hpp"
#include "pollab/launch/run.hpp"
#include "pollab/launch/topology.hpp"

namespace pollab::launch {

struct JobEnding {
  ProgramResult result;
  /// The diagnosis is that of an InputError.
  bool refused = false;
  /// A launched process has gone.
  bool allocation_broken = false;

  static JobEnding from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message(bool with_reports) const;
};

/// Where a job's ranks are meant to run.
struct Site {
  Nodes nodes;
  Placement placement;
  const Topologies& topologies;
};

/// Takes a line for each rank, and returns when all their processes have ended.
[[nodiscard]] JobEnding coordinate(const std::vector<ControlLine*>& lines,
                                   const EngineConfig& config, const Site& site,
                                   const std::string& settings);

}  // namespace pollab::launch
