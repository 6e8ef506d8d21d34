#include "pollab/tools/calibrate/residuals.hpp"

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

}  // namespace pollab::calibration
