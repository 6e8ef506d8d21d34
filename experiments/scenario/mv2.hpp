// MVAPICH2's environment variables, as overrides of a scenario.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

using Environment = std::map<std::string, std::string>;

/// This process's variables that begin with "MV2_".
[[nodiscard]] Environment mv2_environment();

/// Overrides the keys that the variables stand for. Returns a line for each variable, which says
/// whether it was honoured or ignored. Throws InputError for a value that MVAPICH2 does not define.
std::vector<std::string> apply_mv2_variables(Scenario& scenario, const Environment& variables);

struct Mv2Variable {
  std::string_view name;
  /// Empty if it is ignored.
  std::string_view key;
  /// How its values carry over, or why it is ignored.
  std::string_view remark;
};

[[nodiscard]] std::span<const Mv2Variable> mv2_variables();

}  // namespace pollab
