// Each variant over all the points of a sweep.
#pragma once

#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// In the order of `Comparison::standings`.
[[nodiscard]] std::vector<Standing> make_standings(std::size_t variants,
                                                   const std::vector<Cell>& cells,
                                                   double tolerance);

}  // namespace pollab
