// What pinned memory consists of, as columns and in words.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/columns.hpp"

namespace pollab {

/// `pinned_rings_mib` and its like: the parts of `pinned_mib_per_rank`. They are among
/// `result_columns()`, but stand at the end of a line.
[[nodiscard]] std::vector<Column> pinned_part_columns();

/// The same for people, each under its label. A part that is not known is missing.
[[nodiscard]] Line pinned_part_fields(const Footprint& footprint);

/// As in "128.0 MiB of rings, 32.0 of queue pairs and 6.0 of buffers", the largest first. Empty if
/// the fabric gave only the sum.
[[nodiscard]] std::string describe_pinned(const Footprint& footprint);

}  // namespace pollab
