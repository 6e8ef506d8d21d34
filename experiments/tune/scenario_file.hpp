// A scenario, written out again.
#pragma once

#include <string>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab::tune {

/// For a scenario without variants. The files that it names get absolute paths, so it means the
/// same in any folder. Each line of `comment` stands at the top.
[[nodiscard]] std::string format_scenario(const Scenario& scenario, const std::string& comment);

/// Each line with "# " before it.
[[nodiscard]] std::string as_comment(const std::string& text);

}  // namespace pollab::tune
