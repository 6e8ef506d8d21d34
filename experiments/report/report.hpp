// Results as one web page that needs no network.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

struct ReportedRun {
  /// Tells this run from the other in a legend, if their backends do not.
  std::string folder;
  Results results;
};

/// Points and curves that the runs have in common share a chart.
[[nodiscard]] std::string format_report(const std::vector<ReportedRun>& runs);

}  // namespace pollab
