// The published benchmarks that no workload repeats, timed as their sources timed them.
#pragma once

#include <functional>

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// A program for every rank, and how to get the observation's figure from its reports.
struct Repetition {
  RankMain program;
  std::function<double(const JobResult&)> figure;
};

/// For a benchmark from `alltoall` on. It moves its bytes, and leaves checking them to the tests.
[[nodiscard]] Repetition field_program(const Observation& observation);

}  // namespace pollab::calibration
