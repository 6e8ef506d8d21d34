// What a scenario file and --set read in the same way.
#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Nothing for a list, a table or a date.
[[nodiscard]] std::optional<SettingValue> scalar_of(const toml::node& node);

/// A list makes the assignment swept. Throws InputError for what no key could take.
void fill_values(Assignment& assignment, const toml::node& node);

/// The name of a scenario or a variant. Throws InputError unless it is one line of text.
[[nodiscard]] std::string name_of(const Assignment& assignment);

}  // namespace pollab
