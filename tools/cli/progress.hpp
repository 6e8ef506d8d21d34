// What standard error says while a sweep runs, and after it.
#pragma once

#include <string>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// On a terminal each step replaces the one before. In a log each has a line.
void show_step(std::size_t done, std::size_t total, const std::string& what);

/// For the last row.
void show_progress(const Results& so_far);

/// The diagnosis of each run that failed, and the limit that each infeasible one passed.
void report_failures(const Results& results);

}  // namespace pollab
