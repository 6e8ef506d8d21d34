#include "pollab/tools/calibrate/fit/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <map>

#include "pollab/tools/calibrate/parameters.hpp"
#include "pollab/tools/calibrate/predict.hpp"

namespace pollab::calibration {
namespace {

using boost::math::statistics::mean;

std::string parameter_shown_by(const Observation& observation) {
  if (observation.setup.immediates) return "immediate_latency";
  return observation.reference->setup.rings ? "receive_latency" : "switch_latency";
}

/// A delay adds to a latency in proportion, so two simulations give the value that each observation
/// asks for. A search would be lost among differences as small as the phase of a pass.
std::map<std::string, std::vector<double>> values_by_system(Profile profile,
                                                            const std::string& name,
                                                            const Observations& observations) {
  constexpr double step_ps = 200e3;
  set_magnitude(profile, name, 0);
  const Residuals without = predict(profile, observations);
  set_magnitude(profile, name, step_ps);
  const Residuals with = predict(profile, observations);

  std::map<std::string, std::vector<double>> values;
  for (std::size_t point = 0; point < observations.size(); ++point) {
    const double base = without[point].predicted;
    values[observations[point].system].push_back(step_ps * (observations[point].measured - base) /
                                                 (with[point].predicted - base));
  }
  return values;
}

}  // namespace

std::vector<std::string> fit_differences(Profile& profile, const Observations& observations,
                                         const std::vector<std::string>& fixed) {
  std::map<std::string, Observations> evidence;
  for (const Observation& seen : observations) {
    if (seen.reference && std::ranges::count(fixed, parameter_shown_by(seen)) == 0)
      evidence[parameter_shown_by(seen)].push_back(seen);
  }

  std::vector<std::string> names;
  for (const auto& [name, showing] : evidence) {
    std::vector<std::string> systems;
    std::vector<double> votes;
    for (const auto& [system, values] : values_by_system(profile, name, showing)) {
      systems.push_back(system);
      votes.push_back(std::max(mean(values), 0.0));
    }
    // A base with a range speaks for a source that has no rows here.
    const bool base_counts = parameter_named(profile, name).range.has_value();
    const double base = magnitude(profile, name);
    set_magnitude(profile, name, mean(votes));
    if (base_counts) widen_range(profile, name, base);
    set_origin(profile, name, Origin::fitted,
               fmt::format("differences between runs on {}", fmt::join(systems, ", ")));
    for (const double vote : votes) widen_range(profile, name, vote);
    names.push_back(name);
  }
  return names;
}

}  // namespace pollab::calibration
