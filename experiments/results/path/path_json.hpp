// The critical path and the map of traffic, as rows store them. Only sources include it.
#pragma once

#include "pollab/experiments/measurement.hpp"
#include "pollab/experiments/results/json_member.hpp"
#include "pollab/experiments/results/json_support.hpp"

namespace pollab {

/// `time_us`, and `parts` with a member for each.
[[nodiscard]] Json write_path_times(const PathTimes& times);
[[nodiscard]] Json write_critical_path(const CriticalPath& path);

/// Adds the members for those of the two that the measurement has.
void write_path_and_traffic(const Measurement& measurement, Json& json);
void read_path_and_traffic(const JsonMember& json, Measurement& measurement);

}  // namespace pollab
