// Scenarios and --set arguments, from TOML.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

inline constexpr std::size_t max_scenario_bytes = 1 << 20;
inline constexpr std::size_t max_variants = 256;

/// These throw InputError, with file and line, if the text does not have a scenario's shape.
[[nodiscard]] Scenario read_scenario(const std::string& path);
[[nodiscard]] Scenario parse_scenario(std::string_view text, const std::string& path);

/// Reads "KEY=VALUE", where the value is TOML, a bare word, or a bracketed list of bare words.
[[nodiscard]] Assignment parse_override(const std::string& text);
/// Reads the same, and sets it over the scenario.
void apply_override(Scenario& scenario, const std::string& text);

}  // namespace pollab
