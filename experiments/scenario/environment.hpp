// The key workload.environment: a list of variables, which is kept and shown as one text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/settings.hpp"

namespace pollab {

inline constexpr std::string_view environment_key = "workload.environment";

/// As in: A=1 "B=two words"
[[nodiscard]] std::string environment_text(const std::vector<std::string>& variables);
/// The reverse. Throws InputError unless each is NAME=value, with a name of its own.
[[nodiscard]] std::vector<std::string> parse_environment(const std::string& text);

void declare_environment(SettingList& list, std::vector<std::string>& variables);

}  // namespace pollab
