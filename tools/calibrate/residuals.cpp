#include "pollab/tools/calibrate/residuals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pollab::calibration {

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

  const auto factor = [](const Residual& residual) {
    const double ratio = residual.predicted / residual.observation.measured;
    return std::max(ratio, 1 / ratio);
  };
  std::ranges::stable_sort(missed, std::greater{}, factor);
  for (const Residual& residual : missed) {
    const Observation& seen = residual.observation;
    if (seen.place.empty() || factor(residual) < outlying_factor || notes.size() > most_named)
      continue;
    notes.push_back(fmt::format(
        "{}: an outlier, or something that the model lacks: {} {} at {} bytes, where the profile "
        "gives {:.2f}",
        seen.place, seen.measured, unit_of(seen.benchmark), seen.bytes, residual.predicted));
  }
  return notes;
}

}  // namespace pollab::calibration
