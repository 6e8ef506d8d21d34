// The variants set against each other: at each point, along an axis, and over the whole sweep.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/statistics.hpp"

namespace pollab {

enum class Verdict : std::uint8_t { baseline, faster, slower, unclear, infeasible, not_compared };

/// As in "no clear difference".
[[nodiscard]] std::string_view verdict_name(Verdict verdict);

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
  /// Its time over the first variant's.
  std::optional<Ratio> ratio;
  Verdict verdict = Verdict::not_compared;

  [[nodiscard]] bool can_win() const { return status == JobStatus::ok && feasible; }
};

/// One combination of the swept keys' values.
struct Cell {
  /// As `Run::cell`.
  std::size_t number = 0;
  std::vector<Coordinate> coordinates;
  /// In the order of the variants. One that a rule left out is absent.
  std::vector<Entry> entries;
  /// The variant with the lowest mean time of those that can win.
  std::optional<std::size_t> winner;
  /// The winner and those not clearly slower than it, in the order of the variants.
  std::vector<std::size_t> leaders;

  /// Null if the variant is absent.
  [[nodiscard]] const Entry* find(std::size_t variant) const;
  /// Whether there are several variants, and all are twins. Nobody then wins or leads.
  [[nodiscard]] bool is_moot() const;
};

/// A row that stands for all of the entry's repetitions.
[[nodiscard]] Row mean_row(const Cell& cell, const Entry& entry);

/// Whether a variant that led a point still leads it under other costs. True if none led.
[[nodiscard]] bool keeps_a_leader(const Cell& former, const Cell& present);

/// Between two neighbouring sizes with clear verdicts, a variant and the baseline change places.
struct Crossover {
  std::size_t variant = 0;
  /// Whether the variant is the faster one before, and the slower one after.
  bool starts_faster = false;
  Coordinate before;
  Coordinate after;
  /// Where the difference of their times passes zero, by linear interpolation.
  double estimate = 0;
};

/// A simulation can show a difference of a nanosecond clearly, so near misses are named too.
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

/// One variant over all cells. A distance is its time over the cell's best, less one.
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
};

[[nodiscard]] Comparison compare(const Results& results);

}  // namespace pollab
