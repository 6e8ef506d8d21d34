// Measures what computation adds to the receive that follows it.
#pragma once

#include <vector>

#include "pollab/tools/calibrate/disturbance.hpp"
#include "pollab/tools/calibrate/readings.hpp"

namespace pollab::calibration {

/// The `late-receiver` workload after one working set, in nanoseconds.
struct ColdReceives {
  std::uint64_t working_set_bytes = 0;
  Repetitions among_few_rings;
  Repetitions among_many_rings;
};

inline constexpr std::uint32_t few_cold_rings = 3;
inline constexpr std::uint32_t many_cold_rings = 768;

/// An entry for each working set to measure, without timings. The first has none.
[[nodiscard]] std::vector<ColdReceives> cold_receives_to_time();
/// Adds one timing to each. `job` says which ranks run where.
void time_cold_receives(std::vector<ColdReceives>& receives, Point job, Backend backend);

/// The slope between the two numbers of rings is what a probe costs, and the rest is the engine's.
[[nodiscard]] std::vector<ColdReading> cold_readings_from(const std::vector<ColdReceives>& receives,
                                                          double touch_gb_s);

}  // namespace pollab::calibration
