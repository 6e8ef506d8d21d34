// How much a simulated comparison depends on the costs that nobody measured.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/sweep/workers.hpp"

namespace pollab {

/// The sweep again, with one cost multiplied.
struct Trial {
  std::string key;
  double factor = 1;
  /// Whether any run's time or status moved.
  bool has_effect = false;
  /// The points where none of the former leaders still leads, each as "PLACE: NEW LEADERS".
  std::vector<std::string> upsets;
  /// The crossovers that moved, came or went, each as "VARIANT: BEFORE -> AFTER".
  std::vector<std::string> moves;
};

/// The times and rates, other than zero, that a profile of the sweep marks as assumed or fitted.
[[nodiscard]] std::vector<std::string> uncertain_costs(const RunRecord& record);

/// Throws InputError unless the key is a time or a rate of a profile.
void check_is_cost(const std::string& key);

[[nodiscard]] Trial run_trial(const Plan& plan, const Results& original, const std::string& key,
                              double factor, const Resources& resources);

/// A line for each trial.
[[nodiscard]] Table tabulate_trials(const std::vector<Trial>& trials);
/// For people: the trials that had an effect, and whether the winners survive them all.
[[nodiscard]] std::string format_trials(const std::vector<Trial>& trials);

}  // namespace pollab
