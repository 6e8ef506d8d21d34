// Rows of a benchmark's table that cannot be right if the rows around them are.
#pragma once

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// A longer message takes no less time than a shorter one, and no more for each byte, apart from a
/// step where the protocol changes. This takes out, and returns, the fewest rows without which no
/// message is `factor` times quicker than a shorter one, and no step is out of all measure.
/// The sizes must rise.
Observations remove_outliers(Observations& table, double factor);

}  // namespace pollab::calibration
