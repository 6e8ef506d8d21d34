// A file that the user names for a command to write must not take the place of one that matters.
#pragma once

#include <filesystem>
#include <string_view>

#include "pollab/experiments/scenario/plan.hpp"

namespace pollab {

/// Throws InputError if `file` is among those that a results folder keeps, or would be in
/// `new_folder`, where results are about to go.
void check_spares_results(std::string_view option, const std::filesystem::path& file,
                          const std::filesystem::path& new_folder = {});

/// Throws InputError if the plan was made from `file`, or its runs read it.
void check_spares_inputs(std::string_view option, const std::filesystem::path& file,
                         const Plan& plan);

}  // namespace pollab
