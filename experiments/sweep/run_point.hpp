// One point on one backend.
#pragma once

#include <cstdint>
#include <functional>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// Throws InputError if the backend could not set the point up, as far as that shows beforehand.
void check_point(const Point& point, Backend backend);

/// The memory that a run takes on this machine.
[[nodiscard]] std::uint64_t estimate_point_bytes(const Point& point, Backend backend);

/// Runs the job with this program on every rank.
[[nodiscard]] JobResult run_on_backend(const JobSetup& setup, Backend backend,
                                       const RankMain& rank_main);

/// Throws InputError if the job cannot be set up. Whatever goes wrong later is in the outcome.
[[nodiscard]] RunOutcome run_point(const Point& point, Backend backend);

/// `measurement` counts only if the job's status is ok.
[[nodiscard]] RunOutcome outcome_of(const Point& point, Backend backend, const JobResult& job,
                                    Measurement measurement);

/// The same in every launched copy, of a job whose reports only the lead has. It alone measures.
[[nodiscard]] RunOutcome shared_outcome_of(const Point& point, Backend backend,
                                           const JobResult& job,
                                           const std::function<Measurement()>& measure);

}  // namespace pollab
