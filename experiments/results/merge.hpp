// Shards put back together.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// The results that one machine would have produced. Throws InputError that names every shard
/// that is missing, doubled, unfinished or from another sweep.
[[nodiscard]] Results merge_shards(const std::vector<std::string>& folders);

}  // namespace pollab
