// A point whose workload is a user's MPI program.
#pragma once

#include <cstdint>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

struct ProgramOutcome {
  RunOutcome outcome;
  /// What a shell would have seen of the program.
  int exit_status = 0;
};

enum class ProgramOutput : std::uint8_t { to_stdout, to_stderr };

/// From the reports of pollab's MPI library. Once any rank marks a region, those that mark none are
/// left out.
[[nodiscard]] Measurement measure_program(const JobResult& job);

/// Throws InputError, with the remedy, if the program is missing or cannot run on the backend.
void check_program(const Point& point, Backend backend);

[[nodiscard]] ProgramOutcome run_program(const Point& point, Backend backend, ProgramOutput output);

}  // namespace pollab
