#include "pollab/tools/calibrate/residuals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace pollab::calibration {

namespace {

std::string_view kind_of(const Observation& observation) {
  if (observation.is_collective()) return "collectives";
  if (observation.reference) return "differences";
  return observation.setup.one_node() ? "within a node" : "between nodes";
}

Line factors_line(std::string_view system, std::string_view kind, const Residuals& residuals) {
  std::vector<double> factors;
  std::vector<double> errors;
  std::uint64_t too_fast = 0;
  for (const Residual& residual : residuals) {
    factors.push_back(residual.error_factor());
    errors.push_back(std::abs(residual.error_percent()));
    const bool is_time = unit_of(residual.observation.benchmark) == "us";
    too_fast += (residual.error_percent() < 0) == is_time ? 1 : 0;
  }
  return {text_field("system", system),
          text_field("kind", kind),
          count_field("points", residuals.size()),
          real_field("median_factor", median(factors), 2),
          real_field("worst_factor", std::ranges::max(factors), 2),
          real_field("median_error_percent", median(errors), 1),
          count_field("too_fast", too_fast),
          count_field("too_slow", residuals.size() - too_fast)};
}

}  // namespace

Table summary_by_system(const Residuals& residuals) {
  std::map<std::pair<std::string_view, std::string_view>, Residuals> groups;
  Residuals collectives;
  for (const Residual& residual : residuals) {
    groups[{kind_of(residual.observation), residual.observation.system}].push_back(residual);
    if (residual.observation.is_collective()) collectives.push_back(residual);
  }
  Table table;
  for (const auto& [key, group] : groups)
    table.push_back(factors_line(key.second, key.first, group));
  if (!collectives.empty()) table.push_back(factors_line("all", "collectives", collectives));
  return table;
}

Table residual_table(const Residuals& residuals) {
  Table table;
  for (const Residual& residual : residuals) {
    const Observation& observation = residual.observation;
    const int decimals = observation.benchmark == Benchmark::bandwidth ? 2 : 3;
    table.push_back({text_field("series", observation.series),
                     count_field("ranks", static_cast<std::uint64_t>(observation.setup.ranks)),
                     count_field("rings", observation.setup.polled_rings()),
                     count_field("bytes", observation.bytes),
                     real_field("predicted", residual.predicted, decimals),
                     real_field("measured", observation.measured, decimals),
                     text_field("unit", unit_of(observation.benchmark)),
                     real_field("error_percent", residual.error_percent(), 1),
                     text_field("use", use_name(observation.use))});
  }
  return table;
}

Table residual_summary(const Residuals& residuals) {
  std::vector<std::string> series;
  for (const Residual& residual : residuals) {
    if (std::ranges::count(series, residual.observation.series) == 0)
      series.push_back(residual.observation.series);
  }

  Table table;
  for (const std::string& name : series) {
    for (const Use use : {Use::fitted, Use::held_out, Use::unfitted}) {
      std::vector<double> errors;
      for (const Residual& residual : residuals) {
        if (residual.observation.series != name || residual.observation.use != use) continue;
        errors.push_back(std::abs(residual.error_percent()));
      }
      if (errors.empty()) continue;
      table.push_back({text_field("series", name), text_field("use", use_name(use)),
                       count_field("points", errors.size()),
                       real_field("median_error_percent", median(errors), 1),
                       real_field("worst_error_percent", std::ranges::max(errors), 1)});
    }
  }
  return table;
}

std::vector<std::string> describe_misses(const Residuals& residuals) {
  constexpr double missed_percent = 20;
  constexpr double outlying_factor = 1.4;
  constexpr std::size_t most_named = 8;

  Residuals missed = residuals;
  std::erase_if(missed, [](const Residual& residual) {
    return std::abs(residual.error_percent()) <= missed_percent;
  });
  if (missed.empty()) return {};
  std::vector<std::string> notes{fmt::format("the profile misses {} of {} points by more than {}%",
                                             missed.size(), residuals.size(), missed_percent)};

  std::ranges::stable_sort(missed, std::greater{}, &Residual::error_factor);
  for (const Residual& residual : missed) {
    const Observation& seen = residual.observation;
    if (seen.place.empty() || residual.error_factor() < outlying_factor ||
        notes.size() > most_named)
      continue;
    notes.push_back(fmt::format(
        "{}: an outlier, or something that the model lacks: {} {} at {} bytes, where the profile "
        "gives {:.2f}",
        seen.place, seen.measured, unit_of(seen.benchmark), seen.bytes, residual.predicted));
  }
  return notes;
}

}  // namespace pollab::calibration
