// The files that workload.matrix names, in the workload or in its steps.
#pragma once

#include "pollab/experiments/scenario/scenario.hpp"
#include "pollab/experiments/workloads/workload.hpp"

namespace pollab {

/// Reads them and records their checksums, if any pattern is "matrix". Throws InputError.
void record_matrices(Scenario& scenario);

/// Turns their names as they were written into the recorded paths.
void locate_matrices(WorkloadConfig& workload, const WorkloadFiles& recorded);

}  // namespace pollab
