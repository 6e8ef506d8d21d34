// `--baseline`: each variant at each point, set against its saved self.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/path/difference.hpp"
#include "pollab/experiments/results/verdict/setting_changes.hpp"

namespace pollab {

struct Baseline {
  std::string folder;
  Results results;
};

struct SavedPair {
  /// As in "full at ranks=64".
  std::string who;
  /// As `mean_row` gives it.
  Row row;
  Entry present;
  /// Nothing if the baseline has no such point.
  std::optional<Entry> saved;
  /// One for each measure.
  std::vector<std::optional<Contrast>> contrasts;
  Verdict verdict = Verdict::not_compared;
  /// Nothing unless both have a critical path.
  std::optional<PathDifference> path_change;
};

struct BaselineComparison {
  std::string folder;
  std::vector<Measure> measures;
  double tolerance = 0;
  /// One for each entry of the present comparison, in its order.
  std::vector<SavedPair> pairs;
  /// The saved entries that nothing was paired with, each as `SavedPair::who`.
  std::vector<std::string> left_over;
  std::vector<SettingChange> changes;

  /// What a sentence calls a pair's saved side.
  [[nodiscard]] std::string saved_name() const { return "its run in " + folder; }
};

/// Throws InputError, which begins with the option, if the folder cannot be read.
[[nodiscard]] Baseline load_baseline(const std::string& folder);

/// Throws InputError unless the baseline has one of the plan's points. Points pair by the variant's
/// name and the value of every key that either sweeps.
void check_some_point_pairs(const Baseline& baseline, const Plan& plan);

[[nodiscard]] BaselineComparison compare_with_baseline(const RunRecord& record,
                                                       const Comparison& comparison,
                                                       const Baseline& baseline);

}  // namespace pollab
