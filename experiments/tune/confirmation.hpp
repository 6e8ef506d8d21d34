// The best settings against the defaults, on seeds that the search did not use, and at the ends of
// the profile's ranges.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "pollab/experiments/sweep/corners.hpp"
#include "pollab/experiments/tune/runner.hpp"
#include "pollab/experiments/tune/study.hpp"

namespace pollab::tune {

/// The best settings' runs, set against the same runs of the defaults.
struct Duel {
  Trial best;
  Trial defaults;
  /// By how much the best is better, as a share of the defaults. Nothing if either failed, or the
  /// defaults' figure is not above zero.
  std::optional<double> gain;
  /// Its 95% interval, from several seeds.
  std::optional<Interval> interval;
  /// Whether one is better beyond chance and the tolerance.
  bool is_ahead = false;
  bool is_behind = false;
};

struct Confirmation {
  std::uint64_t first_seed = 0;
  std::uint32_t seeds = 0;
  Duel overall;
  /// For each point, with its coordinates, if there are several.
  std::vector<std::pair<std::string, Duel>> points;
  /// The best settings' rows.
  Results results;
  /// Why the ranges were not checked, as the end of a sentence. Empty if they were.
  std::string obstacle;
  /// Against the best settings, then for them.
  std::array<Duel, corner_count> corners;

  /// Whether at both corners the best settings fit, and keep any lead that they have.
  [[nodiscard]] bool survives_ranges() const;
};

struct ConfirmationOptions {
  bool checks_ranges = true;
  /// Hears how many steps are done, of how many, and what they are.
  std::function<void(std::size_t, std::size_t, const std::string&)> progress;
};

/// `searched` is a plan whose seeds the search used. The ranges are left alone if the settings do
/// not fit.
[[nodiscard]] Confirmation confirm(const Study& study, const Goal& goal, const Changes& best,
                                   const Plan& searched, Runner& runner,
                                   const ConfirmationOptions& options);

}  // namespace pollab::tune
