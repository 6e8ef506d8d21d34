// Results as `run` and `exec` print them.
#pragma once

#include <string>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// `format` is the value of --format.
[[nodiscard]] std::string format_rows(const Results& results, const std::string& format,
                                      bool with_paths);

}  // namespace pollab
