// A plan's runs, from the first check to the last saved row.
#pragma once

#include <functional>
#include <string>

#include "pollab/experiments/results/writer.hpp"
#include "pollab/experiments/sweep/workers.hpp"

namespace pollab {

struct SweepOptions {
  Resources resources;
  Shard shard;
  /// Where each row is saved as it ends. Empty to save nothing.
  std::string folder;
  IfPresent if_present = IfPresent::refuse;
  /// Whether runs that the folder already holds are made again, for what they write beside their
  /// rows. The saved rows stay.
  bool repeats_saved_runs = false;
  /// If set, it may change each point before it runs.
  std::function<void(const Run&, Point&)> adjust;
  /// If set, it hears of each new row, which is then the last of `so_far`.
  std::function<void(const Results& so_far)> progress;
};

struct SweepEnd {
  Results results;
  /// Why the sweep stopped before its last run, for want of something in its set-up. Else empty.
  std::string refusal;
  /// Of the rows, those that the folder did not already hold.
  std::size_t new_rows = 0;
};

/// Throws InputError if the backend would refuse a point, as far as that shows beforehand.
void check_sweep(const Plan& plan);

[[nodiscard]] SweepEnd run_sweep(const Plan& plan, const SweepOptions& options);

}  // namespace pollab
