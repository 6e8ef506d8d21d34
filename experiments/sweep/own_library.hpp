// A program that runs on the library it was built with, where only a device can watch it.
#pragma once

#include "pollab/experiments/sweep/program.hpp"

namespace pollab {

// As those in program.hpp, for a backend that `runs_own_library`.
void check_on_own_library(const Point& point, Backend backend);
[[nodiscard]] ProgramOutcome run_on_own_library(const Point& point, Backend backend,
                                                ProgramOutput output);

}  // namespace pollab
