// Whether a comparison's winners and crossovers survive the ranges of its profiles' parameters.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/sweep/corners.hpp"

namespace pollab {

/// It borrows the record and the comparison.
struct RangeCheck {
  const RunRecord& record;
  const Comparison& comparison;
  /// Why the corners were not run, as the end of a sentence. Empty if they were.
  std::string obstacle;
  Corners corners;
};

/// What stands in the way of any check of these results. Empty if nothing does.
[[nodiscard]] std::string obstacle_to_range_check(const Results& results);

/// One sentence: whether the winners survive, or why that is not known.
[[nodiscard]] std::string summarize_range_check(const RangeCheck& check);
/// For people: that sentence, what changed, each crossover's range, and what was varied.
[[nodiscard]] std::string format_range_check(const RangeCheck& check);

/// Adds `winner_survives` to the lines of `tabulate_entries`, before any swept duration.
void add_survival(Table& entries, const RangeCheck& check);
/// Adds each one's range to the lines of `tabulate_crossovers`.
void add_crossover_ranges(Table& crossovers, const RangeCheck& check);
/// "ranges", "varied" and "upsets".
[[nodiscard]] std::vector<NamedTable> tabulate_range_check(const RangeCheck& check);

}  // namespace pollab
