// The variants set against each other: at each point, along an axis, and over the whole sweep.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/statistics.hpp"
#include "pollab/experiments/results/verdict/score.hpp"

namespace pollab {

/// One variant at one point, over its repetitions.
struct Entry {
  /// A position in `RunRecord::variants`.
  std::size_t variant = 0;
  Rank ranks = 0;
  /// Ok only if every repetition was.
  JobStatus status = JobStatus::ok;
  bool feasible = true;
  std::string note;
  Rank ranks_per_node = 1;
  Timings timings;
  /// The mean over the repetitions that succeeded. The time's is geometric, and footprints are the
  /// largest.
  Measurement mean;
  /// An earlier variant from which it differs only in keys that have no effect. The two get no
  /// verdict against each other, and lead or trail together.
  std::optional<std::size_t> twin;
  /// Its figure over the first variant's, on the measure that decides its cell.
  std::optional<Ratio> ratio;
  /// Against the first variant, on all measures together.
  Verdict verdict = Verdict::not_compared;
  /// One for each of `Comparison::measures`, which is missing if its runs do not report that.
  std::vector<std::optional<Score>> scores;
  /// The same scores against the first variant's. Missing where they are not compared.
  std::vector<std::optional<Contrast>> contrasts;

  /// Whether its run could not have shown what polling costs, so that a tie says nothing.
  [[nodiscard]] bool is_blind() const;
  [[nodiscard]] bool can_win() const { return status == JobStatus::ok && feasible; }
};

/// One combination of the swept keys' values.
struct Cell {
  /// As `Run::cell`.
  std::size_t number = 0;
  std::vector<Coordinate> coordinates;
  /// In the order of the variants. One that a rule left out is absent.
  std::vector<Entry> entries;
  /// The first variant that is within the tolerance of the best, so that a tie cannot flip it.
  std::optional<std::size_t> winner;
  /// Those not behind the best, in the order of the variants. Each later measure breaks a tie.
  std::vector<std::size_t> leaders;
  /// The measure that decides: the first of `Comparison::measures` that is reported here.
  std::size_t measure = 0;
  /// The variant with the best mean on that, of those that can win.
  std::optional<std::size_t> best;

  /// Null if the variant is absent.
  [[nodiscard]] const Entry* find(std::size_t variant) const;
  /// Whether there are several variants, and all are twins. Nobody then wins or leads.
  [[nodiscard]] bool is_moot() const;
};

/// The entry whose figures decide where this one stands: its twin, if it has one.
[[nodiscard]] const Entry& judged_as(const Cell& cell, const Entry& entry);

/// How far the entry is behind the cell's best, as `Contrast::distance`. Nothing if it cannot win.
[[nodiscard]] std::optional<double> distance_from_best(const Cell& cell, const Entry& entry);

/// A row that stands for all of the entry's repetitions.
[[nodiscard]] Row mean_row(const Cell& cell, const Entry& entry);

/// Whether a variant that led a point still leads it under other costs. True if none led.
[[nodiscard]] bool keeps_a_leader(const Cell& former, const Cell& present);

/// Between two neighbouring sizes with clear verdicts, a variant and the baseline change places.
struct Crossover {
  std::size_t variant = 0;
  /// Whether the variant is the better one before, and the worse one after.
  bool starts_faster = false;
  Coordinate before;
  Coordinate after;
  /// Where the difference of their figures passes zero, by linear interpolation.
  double estimate = 0;
  /// A position in `Comparison::measures`.
  std::size_t measure = 0;
};

/// Under a smaller tolerance than this, near misses are named too.
inline constexpr double close_margin = 0.01;

/// A stretch of a series over which the same variants lead.
struct Lead {
  std::vector<std::size_t> variants;
  Coordinate from;
  Coordinate to;
  /// The others that stay within `close_margin` of the best, all along it.
  std::vector<std::size_t> close_behind;
  /// Rules left out every other variant.
  bool alone = false;
  /// See `Cell::is_moot`.
  bool moot = false;
  /// Positions in `Comparison::cells`.
  std::vector<std::size_t> cells;
};

/// The cells that differ only along the scale axis.
struct Series {
  /// The other axes' values, as in "workload.bytes=8". Empty if there are none.
  std::string label;
  /// Positions in `Comparison::cells`, by rising scale.
  std::vector<std::size_t> cells;
  std::vector<Crossover> crossovers;
  std::vector<Lead> leads;
};

/// One variant over all cells. See `distance_from_best`.
struct Standing {
  std::size_t variant = 0;
  std::size_t cells_led = 0;
  /// Cells that it completed and could win, and those where it failed or was infeasible.
  std::size_t cells_counted = 0;
  std::size_t cells_failed = 0;
  /// The geometric mean.
  double mean_distance = 0;
  double worst_distance = 0;
  std::size_t worst_cell = 0;
  std::uint64_t most_pinned_bytes = 0;
  /// From 1. Variants whose mean distances are within the tolerance share one.
  std::size_t place = 0;
};

struct Comparison {
  std::vector<Cell> cells;
  /// Runs are missing, so a cell's leaders may not have met their rivals. There are no standings.
  bool partial = false;
  /// A position in `RunRecord::axes`: "ranks" if it varies, or else the first number that does.
  std::optional<std::size_t> scale_axis;
  /// Empty if there is no scale axis.
  std::vector<Series> series;
  /// The best first: fewest failures, then least mean distance.
  std::vector<Standing> standings;
  /// As `measures_of` gives them for the results, so never empty.
  std::vector<Measure> measures;
  double tolerance = 0;

  [[nodiscard]] bool is_on_time_alone() const {
    return measures.size() == 1 && measures.front().is_time();
  }
};

/// As the record's scenario asks to be judged.
[[nodiscard]] Comparison compare(const Results& results);
[[nodiscard]] Comparison compare(const Results& results, std::vector<Measure> measures,
                                 double tolerance);

}  // namespace pollab
