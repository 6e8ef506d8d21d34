// What standard error says beside the results, so that they are not misread.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

void show_notes(const std::vector<std::string>& notes);

/// The results' own notices, and what this machine adds to them.
[[nodiscard]] std::vector<std::string> caveats_of(const Results& results);

/// If --force has left old results in the folder, says where.
void note_results_set_aside(const std::string& folder);

}  // namespace pollab
