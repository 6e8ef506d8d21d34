// The points of a sweep, arranged for the report's charts.
#pragma once

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/json_support.hpp"

namespace pollab {

/// An object of `measures`, `series` and the `maps` of traffic that their entries refer to.
[[nodiscard]] Json charts_json(const Results& results, const Comparison& comparison);

}  // namespace pollab
