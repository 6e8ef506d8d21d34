// Which settings to try, and in what order.
//
// The search descends along one key at a time, and after each pass dlib's global optimiser looks
// elsewhere. It depends only on its seed and on what the trials gave, so a search that is run again
// over saved runs takes the same path, whatever the number of jobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "pollab/experiments/tune/dimension.hpp"
#include "pollab/experiments/tune/goal.hpp"
#include "pollab/experiments/tune/optimiser.hpp"

namespace pollab::tune {

struct Space {
  std::vector<Dimension> dimensions;
  /// Without the keys that have no effect there, so positions that cannot differ give the same.
  std::function<Changes(const Position&)> changes_at;
  /// To be tried first, after the dimensions' own start.
  std::vector<Position> suggestions;
};

/// One position for each different choice of settings. Nothing if there are too many to count.
[[nodiscard]] std::optional<std::vector<Position>> distinct_positions(const Space& space);

/// A fifth of a small space, and all of a tiny one.
[[nodiscard]] std::size_t default_trials(std::optional<std::size_t> distinct);

/// Gives a trial for each, in order. They may run at once.
using TryAll = std::function<std::vector<Trial>(const std::vector<Changes>&)>;

/// The trials in the order of the search. At most `budget` of them are not skipped.
[[nodiscard]] std::vector<Trial> search(const Space& space, const TryAll& try_all,
                                        std::size_t budget, std::uint32_t seed);

}  // namespace pollab::tune
