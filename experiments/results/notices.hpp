// Sentences on what could mislead in a sweep's results.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// One, if a backend that measures a device had all of a job's ranks on one node.
[[nodiscard]] std::vector<std::string> notices_of_unused_device(const Results& results);

/// What the platform files set to no effect, each said once.
[[nodiscard]] std::vector<std::string> notices_of_platform_files(const Results& results);

/// One for each point that went past a limit of a node.
[[nodiscard]] std::vector<std::string> notices_of_infeasibility(const Results& results);

/// On keys that were set and have no effect, and on variants that differ in no others.
[[nodiscard]] std::vector<std::string> notices_of_ignored_keys(const RunRecord& record);

/// One, if a sweep makes single runs that vary by chance. It does not apply to `exec`.
[[nodiscard]] std::vector<std::string> notices_of_lone_runs(const RunRecord& record);

/// All that there are, except that last one.
[[nodiscard]] std::vector<std::string> notices_about(const Results& results);

}  // namespace pollab
