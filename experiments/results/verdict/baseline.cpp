#include "pollab/experiments/results/verdict/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"

namespace pollab {
namespace {

/// The variant's name, and then a value for each key that either sweep has as an axis.
using PairingKey = std::vector<std::string>;

PairingKey pairing_key(const RunRecord& record, const RunRecord& other, std::size_t variant,
                       const std::vector<Coordinate>& coordinates) {
  std::map<std::string, std::string> values;
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    const bool is_shared = std::ranges::count(other.axes, record.axes[axis]) > 0;
    values[record.axes[axis]] =
        is_shared ? coordinates[axis].text : axis_text(record, variant, axis, coordinates[axis]);
  }
  for (const std::string& axis : other.axes) {
    if (!values.contains(axis)) values[axis] = setting_of_variant(record, variant, axis);
  }
  PairingKey key = {record.variants.at(variant).name};
  for (const auto& value : values) key.push_back(value.second);
  return key;
}

void judge_pair(SavedPair& pair, double tolerance) {
  pair.contrasts.resize(pair.present.scores.size());
  if (!pair.saved || pair.saved->status != JobStatus::ok || pair.present.status != JobStatus::ok)
    return;
  std::vector<Verdict> verdicts;
  for (std::size_t at = 0; at < pair.contrasts.size(); ++at) {
    pair.contrasts[at] = contrast(pair.present.scores[at], pair.saved->scores[at], tolerance);
    if (pair.contrasts[at]) verdicts.push_back(pair.contrasts[at]->verdict);
  }
  pair.verdict = pair.saved->feasible && !pair.present.feasible ? Verdict::infeasible
                                                                : overall_verdict(verdicts);
}

}  // namespace

Baseline load_baseline(const std::string& folder) {
  try {
    return {folder, load_results(folder)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("--baseline: {}", error.what()));
  }
}

void check_some_point_pairs(const Baseline& baseline, const Plan& plan) {
  const RunRecord record = make_record(plan);
  const Results& saved = baseline.results;
  if (saved.rows.empty()) {
    throw InputError(fmt::format(
        "--baseline: {0} holds no run yet; finish it with `pollab run {0} --out {0} --resume`",
        baseline.folder));
  }
  std::set<PairingKey> keys;
  for (const Row& row : saved.rows)
    keys.insert(pairing_key(saved.record, record, row.run.variant, row.coordinates));
  for (const Run& run : plan.runs()) {
    if (keys.contains(pairing_key(record, saved.record, run.variant, plan.coordinates(run.cell))))
      return;
  }
  throw InputError(fmt::format(
      "--baseline: {} has none of these points. Rows pair by variant and swept keys: its first is "
      "{}, and the first here is {}; name the results of the same scenario",
      baseline.folder, describe_row(saved.record, saved.rows.front()),
      describe_row(record, make_row(plan, plan.runs().front(), {}))));
}

BaselineComparison compare_with_baseline(const RunRecord& record, const Comparison& comparison,
                                         const Baseline& baseline) {
  const RunRecord& saved_record = baseline.results.record;
  const Comparison saved = compare(baseline.results, comparison.measures, comparison.tolerance);
  std::map<PairingKey, const Entry*> saved_entries;
  for (const Cell& cell : saved.cells) {
    for (const Entry& entry : cell.entries)
      saved_entries.emplace(pairing_key(saved_record, record, entry.variant, cell.coordinates),
                            &entry);
  }

  BaselineComparison result{.folder = baseline.folder,
                            .measures = comparison.measures,
                            .tolerance = comparison.tolerance,
                            .changes = setting_changes(saved_record, record)};
  std::set<const Entry*> paired;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      const Row row = mean_row(cell, entry);
      SavedPair pair{.who = describe_row(record, row), .row = row, .present = entry};
      const auto found =
          saved_entries.find(pairing_key(record, saved_record, entry.variant, cell.coordinates));
      if (found != saved_entries.end()) {
        pair.saved = *found->second;
        pair.path_change = path_difference(
            record, {pair.who, entry}, {result.saved_name(), *pair.saved}, comparison.tolerance);
        paired.insert(found->second);
      }
      judge_pair(pair, comparison.tolerance);
      result.pairs.push_back(std::move(pair));
    }
  }
  for (const Cell& cell : saved.cells) {
    for (const Entry& entry : cell.entries) {
      if (!paired.contains(&entry))
        result.left_over.push_back(describe_row(saved_record, mean_row(cell, entry)));
    }
  }
  return result;
}

}  // namespace pollab
