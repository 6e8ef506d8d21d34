// Levenberg-Marquardt, from MINPACK, with Huber's loss.
#pragma once

#include <functional>
#include <vector>

namespace pollab::calibration {

/// Always returns as many residuals, and no fewer than there are unknowns.
using ResidualFunction = std::function<std::vector<double>(const std::vector<double>&)>;

/// A residual counts by its square up to this size and in proportion beyond it, so that the worst
/// point pulls no harder than one that is this far off.
inline constexpr double robust_from = 0.2;

/// Searches from the origin, for unknowns that are logarithms: it takes steps of at most about 1 at
/// first, and derivatives over a few hundredths, which is wide enough to span a simulation's grain.
[[nodiscard]] std::vector<double> least_squares(const ResidualFunction& function,
                                                std::size_t unknowns);

}  // namespace pollab::calibration
