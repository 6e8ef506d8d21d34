// The columns that variants can be judged on, and which way is better for each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

enum class Better : std::uint8_t { lower, higher };

struct Measure {
  /// What a difference is a share of, where the values themselves are near zero.
  enum class Floor : std::uint8_t { none, one, time };

  /// As in "wake_latency_us".
  std::string column;
  Better better = Better::lower;
  /// As in "wake latency".
  std::string label;
  /// As in "us". Empty for a count or a fraction.
  std::string unit;
  Floor floor = Floor::none;
  /// Whether it is the same in every run, even on a real backend.
  bool steady = false;

  [[nodiscard]] bool is_time() const { return column == "time_us"; }
  [[nodiscard]] bool is_count() const {
    return unit.empty() && floor == Floor::one && !column.ends_with("_fraction");
  }
  /// The value, negated if higher is better.
  [[nodiscard]] double as_cost(double value) const {
    return better == Better::lower ? value : -value;
  }
};

/// "lower" or "higher".
[[nodiscard]] std::string_view better_name(Better better);

/// One for each column of figures, the workloads' own included. time_us is the first.
[[nodiscard]] const std::vector<Measure>& all_measures();

/// Null if the column is not one.
[[nodiscard]] const Measure* find_measure(std::string_view column);

/// Those that the scenario names, or else time_us. Throws InputError if a name is not a measure's.
[[nodiscard]] std::vector<Measure> measures_of(const Scenario& scenario);

/// Of those, the ones that some run reports, or else time_us.
[[nodiscard]] std::vector<Measure> measures_of(const Results& results);

/// Throws InputError if none of the plan's workloads reports one of its measures. A file's measures
/// are excused when --set has changed its workload.
void check_measures_are_reported(const Plan& plan);

/// Nothing if the run failed, or does not report it.
[[nodiscard]] std::optional<double> value_of(const Measure& measure, const Row& row);

/// To three digits and with its unit, as in "5.12 us".
[[nodiscard]] std::string show_value(const Measure& measure, double value);

}  // namespace pollab
