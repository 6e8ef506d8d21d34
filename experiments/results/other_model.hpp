// Results that another version of the simulator's model gave. They can be read, but not added to.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// Never true of a real run.
[[nodiscard]] bool is_of_other_model(const RunRecord& record);

/// One, if it is.
[[nodiscard]] std::vector<std::string> notices_of_other_model(const RunRecord& record);

/// Throws InputError, with the remedy, if it is. `folder` holds its rows.
void check_model_can_resume(const RunRecord& record, const std::string& folder);

}  // namespace pollab
