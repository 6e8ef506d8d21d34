// A platform file and the files that it names are one input.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// None on a backend that does not read platform files.
[[nodiscard]] std::vector<NamedFile> files_named_in(const std::string& platform_file,
                                                    Backend backend);

[[nodiscard]] bool name_the_same_content(const std::string& left_platform_file,
                                         const std::string& right_platform_file, Backend backend);

}  // namespace pollab
