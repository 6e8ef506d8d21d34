// The verdict on one measure, in words.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/verdict/variant_names.hpp"

namespace pollab {

/// Who leads, how far the others are behind, and who fails. The cells have the same leaders.
[[nodiscard]] std::string describe_leaders(const Comparison& comparison, const VariantNames& names,
                                           const std::vector<const Cell*>& cells);

}  // namespace pollab
