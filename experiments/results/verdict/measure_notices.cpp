#include "pollab/experiments/results/verdict/measure_notices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {
namespace {

bool measures_computation(const RunRecord& record) {
  const auto any_value = [&](const char* key, const auto& holds) {
    const auto found = record.settings.find(key);
    return found != record.settings.end() && std::ranges::any_of(found->second, holds);
  };
  return record.backend->capabilities.simulates &&
         any_value("workload.pattern",
                   [](const auto& name) { return plain_text(name) == "program"; }) &&
         any_value("platform.compute_scale",
                   [](const auto& scale) { return number_of(scale) > 0; });
}

/// Half the width of the ratio's interval, if that leaves open whether the entry ties. Else zero.
double doubt_about(const Entry& entry, double tolerance) {
  if (!entry.ratio || !entry.ratio->interval || entry.ratio->clear) return 0;
  const Interval& interval = *entry.ratio->interval;
  if (interval.low >= 1 - tolerance && interval.high <= 1 + tolerance) return 0;
  return (interval.high - interval.low) / 2;
}

/// An interval narrows with the root of their number.
std::string advise_repetitions(const Entry& entry, double doubt, double tolerance) {
  constexpr double most_repetitions = 1000;
  const double aim = std::max(tolerance, std::abs(entry.ratio->value - 1));
  const auto made = static_cast<double>(entry.timings.time_us.size());
  const double needed = std::max(made + 1, std::ceil(made * std::pow(doubt / aim, 2)));
  if (needed > most_repetitions) return "more repetitions would not be enough";
  return fmt::format("or set repetitions={} or so to keep the computation", needed);
}

std::vector<std::string> measured_computation_notices(const Results& results) {
  if (results.record.variants.size() == 1 || !measures_computation(results.record)) return {};
  const Comparison comparison = compare(results);
  double most_doubt = 0;
  std::vector<std::string> notices;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      const double doubt = doubt_about(entry, comparison.tolerance);
      if (doubt <= most_doubt) continue;
      most_doubt = doubt;
      notices = {fmt::format(
          "the program's computation is measured on this machine, and is too noisy for a verdict: "
          "the ratio of {} lies anywhere from {:.3f} to {:.3f}. Set platform.compute_scale=0 to "
          "compare the communication alone, exactly; {}.",
          describe_row(results.record, mean_row(cell, entry)), entry.ratio->interval->low,
          entry.ratio->interval->high, advise_repetitions(entry, doubt, comparison.tolerance))};
    }
  }
  return notices;
}

std::vector<std::string> unreported_measures(const Results& results) {
  const auto succeeded = [](const Row& row) { return row.outcome.status == JobStatus::ok; };
  if (std::ranges::none_of(results.rows, succeeded)) return {};
  std::vector<std::string> names = results.record.scenario.judging.measures;
  for (const Measure& measure : measures_of(results)) std::erase(names, measure.column);
  return names;
}

}  // namespace

std::vector<std::string> notices_of_measures(const Results& results) {
  std::vector<std::string> notices = measured_computation_notices(results);
  if (const std::vector<std::string> missing = unreported_measures(results); !missing.empty()) {
    std::vector<std::string> used;
    for (const Measure& measure : measures_of(results)) used.push_back(measure.column);
    notices.push_back(
        fmt::format("no run here reports {}, so variants are judged on {}; --measure names others.",
                    fmt::join(missing, " or "), fmt::join(used, ", ")));
  }
  return notices;
}

}  // namespace pollab
