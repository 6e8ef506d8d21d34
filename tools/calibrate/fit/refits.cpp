#include "pollab/tools/calibrate/fit/refits.hpp"

#include <algorithm>

#include "pollab/tools/calibrate/fit/fit.hpp"
#include "pollab/tools/calibrate/fit/stages.hpp"
#include "pollab/tools/calibrate/parameters.hpp"
#include "pollab/tools/calibrate/predict.hpp"
#include "pollab/tools/calibrate/published.hpp"

namespace pollab::calibration {
namespace {

Observations where(const Observations& observations, const ObservationTest& test) {
  Observations chosen;
  std::ranges::copy_if(observations, std::back_inserter(chosen), test);
  return chosen;
}

bool is_fitted(const Observation& observation) {
  return observation.use == Use::fitted;
}

}  // namespace

// The stages before the first that used the system would only repeat the built-in profile's values,
// and those after the last have no say in its figures.
Residuals predict_without(const std::string& system, const std::string& profile,
                          const Observations& observations) {
  const auto is_own = [&](const Observation& seen) { return seen.system == system; };
  const Observations own = where(observations, is_own);
  const Observations own_fitted = where(own, is_fitted);
  const Profile built_in = load_profile(profile);
  if (own_fitted.empty()) return predict(built_in, own);

  const std::vector<Stage> stages = fit_stages();
  const auto used_it = [&](const Stage& stage) {
    return std::ranges::any_of(own_fitted, stage.covers);
  };
  const auto first = std::ranges::find_if(stages, used_it);
  const auto last = std::max(first, std::find_if(stages.rbegin(), stages.rend(), used_it).base());
  const bool gave_differences = std::ranges::any_of(
      own_fitted, [](const Observation& seen) { return seen.reference.has_value(); });

  Profile start = published_start(profile);
  std::vector<std::string> fixed;
  const Observations others = where(published_observations(profile), std::not_fn(is_own));
  const Observations others_fitted = where(others, is_fitted);
  for (auto stage = stages.begin(); stage != first; ++stage) {
    const Observations covered = where(others_fitted, stage->covers);
    for (const Knob& knob : stage->knobs) {
      if (!knob.is_decided_by(covered)) continue;
      for (const std::string_view name : knob.parameters) {
        parameter_named(start, name) = built_in.at("platform." + std::string{name});
        fixed.emplace_back(name);
      }
    }
  }
  const Observations needed = where(others, [&](const Observation& seen) {
    return seen.reference || std::any_of(stages.begin(), gave_differences ? stages.begin() : last,
                                         [&](const Stage& stage) { return stage.covers(seen); });
  });
  return predict(fit_profile(start, needed, fixed, FitDetail::values).profile, own);
}

Residuals predict_with_own_node(const std::string& system, const std::string& profile,
                                const Observations& observations) {
  const Observations own = where(observations, [&](const Observation& seen) {
    return seen.system == system && seen.setup.one_node() && !seen.is_collective();
  });
  return predict(fit_profile(load_profile(profile), own, {}, FitDetail::values).profile, own);
}

}  // namespace pollab::calibration
