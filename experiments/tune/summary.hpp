// A finished search for people, and the files that it leaves.
#pragma once

#include <string>

#include "pollab/experiments/tune/tuning.hpp"

namespace pollab::tune {

[[nodiscard]] std::string format_tuning(const Study& study, const Goal& goal, const Tuning& tuning);

[[nodiscard]] Outputs outputs_of(const Study& study, const Goal& goal, const Tuning& tuning);

}  // namespace pollab::tune
