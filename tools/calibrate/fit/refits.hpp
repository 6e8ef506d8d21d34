// Judges the model by fitting the built-in profiles again, to other choices of the published data.
#pragma once

#include <string>

#include "pollab/tools/calibrate/residuals.hpp"

namespace pollab::calibration {

/// Predicts the system's observations, of those given, with a profile that has not seen any.
[[nodiscard]] Residuals predict_without(const std::string& system, const std::string& profile,
                                        const Observations& observations);

/// Predicts the system's latencies by placement, with a node that is fitted to it alone.
[[nodiscard]] Residuals predict_with_own_node(const std::string& system, const std::string& profile,
                                              const Observations& observations);

}  // namespace pollab::calibration
