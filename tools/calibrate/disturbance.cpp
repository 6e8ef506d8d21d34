#include "pollab/tools/calibrate/disturbance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

double undisturbed_time(Repetitions times) {
  const auto quartile = times.begin() + (std::ssize(times) - 1) / 4;
  std::ranges::nth_element(times, quartile);
  return *quartile;
}

std::optional<std::string> describe_disturbance(const std::vector<Repetitions>& timings) {
  constexpr double slow_from_factor = 1.5;
  constexpr double notable_percent = 10;
  std::vector<double> slow_factors;
  double count = 0;
  for (const Repetitions& times : timings) {
    const double undisturbed = undisturbed_time(times);
    if (undisturbed <= 0) continue;
    for (const double time : times) {
      ++count;
      if (time > slow_from_factor * undisturbed) slow_factors.push_back(time / undisturbed);
    }
  }
  if (slow_factors.empty()) return std::nullopt;
  const double percent = 100 * static_cast<double>(slow_factors.size()) / count;
  if (percent < notable_percent) return std::nullopt;
  return fmt::format(
      "The machine had a slower state: {:.0f}% of the repetitions took about {:.1f} times as long "
      "as the figures given, which describe the faster one.",
      percent, median(slow_factors));
}

}  // namespace pollab::calibration
