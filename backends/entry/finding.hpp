// One thing that `pollab doctor` reports.
#pragma once

#include <string>
#include <vector>

namespace pollab {

struct Finding {
  std::string topic;
  std::vector<std::string> lines;
  /// With its remedy, or empty.
  std::string problem;
  bool prevents_run = false;
};

}  // namespace pollab
