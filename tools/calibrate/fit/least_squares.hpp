// Levenberg-Marquardt, from MINPACK.
#pragma once

#include <functional>
#include <vector>

namespace pollab::calibration {

/// Always returns as many residuals, and no fewer than there are unknowns.
using ResidualFunction = std::function<std::vector<double>(const std::vector<double>&)>;

/// Searches from the origin, for unknowns that are logarithms: it takes steps of at most about 1 at
/// first, and derivatives over a few hundredths, which is wide enough to span a simulation's grain.
[[nodiscard]] std::vector<double> least_squares(const ResidualFunction& function,
                                                std::size_t unknowns);

}  // namespace pollab::calibration
