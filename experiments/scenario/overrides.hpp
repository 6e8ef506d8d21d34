// The arguments of --set. These throw InputError, with the key and the remedy.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Reads "KEY=VALUE", where the value is TOML, a bare word, or a bracketed list of bare words.
[[nodiscard]] Assignment parse_override(const std::string& text,
                                        const std::string& option = "--set");

/// Reads the same, and sets it over the scenario.
void apply_override(Scenario& scenario, const std::string& text);

/// For a command that takes no scenario. `which_keys` describes `settings`, as in "a verbs key".
void apply_overrides(const SettingList& settings, const std::vector<std::string>& texts,
                     const std::string& which_keys);

}  // namespace pollab
