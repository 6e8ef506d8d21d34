// Everything that a user can name, as tables made from the declarations.
#pragma once

#include <string>
#include <vector>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/experiments/results/table.hpp"

namespace pollab {

struct ReferenceSection {
  std::string name;
  std::string introduction;
  /// The first field of a line names its subject, and the last is its help.
  Table (*tabulate)(const StrategyCatalog& strategies);
};

[[nodiscard]] const std::vector<ReferenceSection>& reference_sections();

}  // namespace pollab
