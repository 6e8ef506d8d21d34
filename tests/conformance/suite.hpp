// Runs all the cases in one job, since starting a job on a real device costs more than they do.
#pragma once

#include <functional>
#include <string>

#include "pollab/job/job.hpp"

namespace pollab::conformance {

using JobRunner = std::function<JobResult(const JobSpec&, const RankMain&)>;

struct Verdict {
  std::size_t cases = 0;
  std::string failure;  ///< Empty if all of them passed.
};

/// Runs the cases that apply to the spec's settings and whose names begin with `prefix`.
[[nodiscard]] Verdict run_cases(const JobRunner& run_job, const JobSpec& spec,
                                const std::string& prefix);

}  // namespace pollab::conformance
