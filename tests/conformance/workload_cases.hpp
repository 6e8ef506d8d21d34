// Every built-in workload as a case, with what its figures must be on any backend.
#pragma once

#include <optional>

#include "conformance/actor.hpp"
#include "pollab/experiments/workloads/workload.hpp"

namespace pollab::conformance {

struct WorkloadCase {
  std::string name;
  WorkloadConfig config;
  /// In one timed iteration, where that does not depend on the engine's choice of algorithm.
  std::optional<std::uint64_t> messages;

  /// Throws RunError if the figures are not those of this workload.
  void check(const JobSpec& spec, const JobResult& result) const;
};

[[nodiscard]] std::vector<WorkloadCase> workload_cases(const JobSpec& spec);

}  // namespace pollab::conformance
