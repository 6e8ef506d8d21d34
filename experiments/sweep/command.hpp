// The text of workload.command: its words, and the programs that they name.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/scenario/point.hpp"
#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Finds the programs that the scenario's commands name and that it has not recorded yet: each
/// word that is an MPI program, and a first word that is a path. One that is missing is passed
/// over, for `check_program` to report.
void record_programs(Scenario& scenario);

/// What to start, with the recorded programs in place of the words that name them. Throws
/// InputError if the command is malformed.
[[nodiscard]] std::vector<std::string> command_words(const ProgramConfig& config);

/// A sentence for each program whose copy runs, because the original has changed or gone.
[[nodiscard]] std::vector<std::string> notices_of_copies(const RecordedPrograms& programs);

}  // namespace pollab
