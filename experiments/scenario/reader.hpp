// Scenario files.
#pragma once

#include <string>
#include <string_view>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Throws InputError, with file and line, if the file does not have a scenario's shape.
[[nodiscard]] Scenario read_scenario(const std::string& path);
/// The same, for the text of that file.
[[nodiscard]] Scenario parse_scenario(std::string_view text, const std::string& path);

}  // namespace pollab
