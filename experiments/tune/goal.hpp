// What a search is after, and how far one choice of settings got.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/verdict/measure.hpp"

namespace pollab::tune {

/// The worst that a column may be in any run: a ceiling if lower is better, and otherwise a floor.
struct Limit {
  Measure measure;
  double value = 0;

  /// As in "pinned_mib_per_rank of at most 32".
  [[nodiscard]] std::string describe() const;
};

/// Reads "COLUMN=VALUE". Throws InputError.
[[nodiscard]] Limit parse_limit(const std::string& text);

struct Goal {
  /// The first decides, and the others are shown.
  std::vector<Measure> measures;
  std::vector<Limit> limits;
  double tolerance = 0;

  [[nodiscard]] const Measure& measure() const { return measures.front(); }
  /// What is set against pinned memory: the measure, or time if that is itself memory.
  [[nodiscard]] const Measure& traded() const;
  /// No rank may pin more, if a limit says so.
  [[nodiscard]] std::optional<double> most_mib_per_rank() const;
};

/// The keys in which settings differ from the scenario's, with values as a file would write them.
using Changes = std::map<std::string, SettingValue>;

/// As in "engine.polling=targeted engine.ring_slots=8", or "defaults".
[[nodiscard]] std::string describe(const Changes& changes);

struct Trial {
  /// From the best to the worst. One that is `skipped` was sure to be over, and never ran.
  enum class State : std::uint8_t { fits, over, skipped, failed };

  Changes changes;
  /// Of a rival that the scenario names, which has no changes. Empty for all others.
  std::string variant;
  State state = State::failed;
  /// Why it does not fit.
  std::string note;
  /// By column: the mean over all runs, for the goal's measures and time.
  std::map<std::string, double> means;
  /// By column: the worst of any run, for the goal's limits.
  std::map<std::string, double> worst;
  /// The mean on the measure, negated if higher is better.
  double cost = 0;
  /// By how much it misses its limits, as a sum of shares of them.
  double excess = 0;
  Footprint footprint;
  Counters counters;

  [[nodiscard]] bool has_figures() const { return state == State::fits || state == State::over; }
  [[nodiscard]] std::string label() const;
};

[[nodiscard]] std::string_view state_name(Trial::State state);

/// Geometric, so that every point has the same say, unless a value is not above zero.
[[nodiscard]] double mean_over_points(const std::vector<double>& values);

/// Leaves `changes` and `variant` to the caller. Throws InputError if the runs succeeded and do not
/// report a column that the goal needs.
[[nodiscard]] Trial assess(const Goal& goal, const std::vector<Row>& rows);

/// Positions in `trials`, the best first. Of those that fit and are all but as good as the best,
/// the one that pins least leads.
[[nodiscard]] std::vector<std::size_t> rank_trials(const std::vector<Trial>& trials);

}  // namespace pollab::tune
