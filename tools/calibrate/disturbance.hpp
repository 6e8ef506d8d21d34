// Timings of a machine that is not always at its best. Measuring and validating both read theirs
// this way, so that a profile and a real run describe the same state of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pollab::calibration {

/// Repetitions of one thing, in any one unit of time. There is at least one.
using Repetitions = std::vector<double>;

/// The lower quartile. A disturbance only ever slows a run, and may last most of the time.
[[nodiscard]] double undisturbed_time(Repetitions times);

/// A sentence for the user, if a fair share of the repetitions were far slower than the others.
[[nodiscard]] std::optional<std::string> describe_disturbance(
    const std::vector<Repetitions>& timings);

}  // namespace pollab::calibration
