// A built-in workload on the simulated device, through the verbs backend.
#pragma once

#include <string>
#include <string_view>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// Started with this option and one more word, `pollab` hands that word to `be_workload_rank`.
inline constexpr std::string_view workload_rank_option = "--rank-on-device";

/// As `run_point`, for a backend that `runs_own_library`.
[[nodiscard]] RunOutcome run_workload_on_device(const Point& point, Backend backend);

/// Throws InputError if no job has started this process.
[[noreturn]] void be_workload_rank(const std::string& description);

}  // namespace pollab
