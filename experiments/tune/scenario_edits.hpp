// Takes out of a scenario the choices that a search is to make.
#pragma once

#include <string>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab::tune {

/// Keeps the rules that would apply to the variant, or to no variant if the name is empty.
void drop_variants(Scenario& scenario, const std::string& name);

/// The variant's settings and rules become the scenario's own, and the other variants go.
void fold_in_variant(Scenario& scenario, const std::string& name);

/// Moves the lists that are to be searched from the scenario to `named`.
void take_lists(Scenario& scenario, Assignments& named);

}  // namespace pollab::tune
