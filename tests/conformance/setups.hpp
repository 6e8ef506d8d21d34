// The engine settings under which the cases run. Each set-up is one job.
#pragma once

#include <string>
#include <vector>

namespace pollab::conformance {

struct Setup {
  std::string name;
  /// Words such as "polling=full", with the keys of [engine].
  std::string settings;
  /// Together, the quick ones have every safe strategy and every mode at least once.
  bool quick = false;
};

[[nodiscard]] std::vector<Setup> all_setups();

}  // namespace pollab::conformance
