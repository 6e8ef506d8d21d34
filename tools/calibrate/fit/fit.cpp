#include "pollab/tools/calibrate/fit/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pollab/tools/calibrate/fit/first_guess.hpp"
#include "pollab/tools/calibrate/fit/least_squares.hpp"
#include "pollab/tools/calibrate/fit/stages.hpp"
#include "pollab/tools/calibrate/parameters.hpp"
#include "pollab/tools/calibrate/predict.hpp"

namespace pollab::calibration {
namespace {

/// Moving a parameter by a factor of e costs as much as this relative error at one point. That
/// holds in place whatever the data leaves undecided.
constexpr double pull_to_base = 0.02;

Observations only(Observations observations, const ObservationTest& test) {
  std::erase_if(observations, std::not_fn(test));
  return observations;
}

class StageFit {
 public:
  StageFit(const Profile& start, Observations observations, std::vector<Knob> knobs)
      : start_(start), observations_(std::move(observations)), knobs_(std::move(knobs)) {}

  void improve(Fit& fit) const {
    const std::vector<double> best = least_squares(
        [&](const std::vector<double>& log_factors) { return residuals_at(log_factors); },
        knobs_.size());
    fit.profile = profile_at(best);
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      const Knob& knob = knobs_[index];
      const double value = magnitude(fit.profile, knob.parameters.front());
      if (value > knob.least && value < knob.most) {
        record_origin(fit.profile, knob, matters(best, index) ? "" : "too small to show in");
        continue;
      }
      record_origin(fit.profile, knob, "on a bound of its range in the fit to");
      fit.notes.push_back(fmt::format(
          "{} ended on a bound of its range, so the base's other costs may not suit this data; try "
          "a nearer --base",
          knob.parameters.front()));
    }
  }

 private:
  [[nodiscard]] Profile profile_at(const std::vector<double>& log_factors) const {
    Profile profile = start_;
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      const Knob& knob = knobs_[index];
      const double base = magnitude(start_, knob.parameters.front());
      const double first = std::clamp(base, knob.least, knob.most);
      const double value = std::clamp(first * std::exp(log_factors[index]), knob.least, knob.most);
      for (const std::string_view name : knob.parameters) {
        const bool leads = name == knob.parameters.front();
        set_magnitude(profile, name, leads ? value : magnitude(start_, name) * value / first);
      }
    }
    return profile;
  }

  [[nodiscard]] std::vector<double> residuals_at(const std::vector<double>& log_factors) const {
    std::vector<double> residuals;
    for (const Residual& residual : predict(profile_at(log_factors), observations_)) {
      // The largest sizes also stand for those beyond them, which were spared.
      const double weight = residual.observation.bytes >= 256 << 10 ? 2 : 1;
      residuals.push_back(weight * std::log(residual.predicted / residual.observation.measured));
    }
    for (const double log_factor : log_factors) residuals.push_back(pull_to_base * log_factor);
    return residuals;
  }

  /// Whether halving or doubling a knob would show in the data.
  [[nodiscard]] bool matters(const std::vector<double>& best, std::size_t knob) const {
    constexpr double visible_change = 0.02;
    const Residuals fitted = predict(profile_at(best), observations_);
    for (const double factor : {2.0, 0.5}) {
      std::vector<double> moved = best;
      moved[knob] += std::log(factor);
      const Residuals changed = predict(profile_at(moved), observations_);
      for (std::size_t point = 0; point < fitted.size(); ++point) {
        if (std::abs(changed[point].predicted / fitted[point].predicted - 1) > visible_change)
          return true;
      }
    }
    return false;
  }

  /// With a `doubt`, the data has not decided the value.
  void record_origin(Profile& profile, const Knob& knob, std::string_view doubt) const {
    std::set<std::string> series;
    for (const Observation& observation : observations_) series.insert(observation.series);
    for (const std::string_view name : knob.parameters) {
      std::string source = fmt::format("{}", fmt::join(series, ", "));
      if (name != knob.parameters.front())
        source = fmt::format("scaled with {} to {}", knob.parameters.front(), source);
      if (!doubt.empty()) source = fmt::format("{} {}", doubt, fmt::join(series, ", "));
      set_origin(profile, name, doubt.empty() ? Origin::fitted : Origin::assumed, source);
    }
  }

  Profile start_;
  Observations observations_;
  std::vector<Knob> knobs_;
};

}  // namespace

Fit fit_profile(Profile base, const Observations& observations, std::vector<std::string> fixed) {
  const Observations fitted =
      only(observations, [](const Observation& seen) { return seen.use == Use::fitted; });
  Fit fit{.profile = base};
  make_first_guess(fit.profile, fitted);
  const std::vector<std::string> held = fixed;
  for (const std::string& name : held)
    parameter_named(fit.profile, name) = parameter_named(base, name);

  for (Stage& stage : fit_stages()) {
    const Observations covered = only(fitted, stage.covers);
    std::erase_if(stage.knobs, [&](const Knob& knob) {
      const auto is_met = [&](const ObservationTest& test) {
        return std::ranges::any_of(covered, test);
      };
      return std::ranges::count(fixed, knob.parameters.front()) > 0 ||
             !std::ranges::all_of(knob.evidence, is_met);
    });
    if (covered.empty() || stage.knobs.empty()) continue;
    for (Knob& knob : stage.knobs) {
      std::erase_if(knob.parameters,
                    [&](std::string_view name) { return std::ranges::count(held, name) > 0; });
    }
    StageFit(fit.profile, covered, stage.knobs).improve(fit);
    for (const Knob& knob : stage.knobs)
      fixed.insert(fixed.end(), knob.parameters.begin(), knob.parameters.end());
  }

  fit.profile.calibrated_ranks = 0;
  fit.profile.calibrated_bytes = 0;
  for (const Observation& seen : observations) {
    if (seen.use == Use::unfitted) continue;
    fit.profile.calibrated_ranks =
        std::max<std::int64_t>(fit.profile.calibrated_ranks, seen.setup.ranks);
    fit.profile.calibrated_bytes =
        std::max(fit.profile.calibrated_bytes, static_cast<std::int64_t>(seen.bytes));
  }
  return fit;
}

}  // namespace pollab::calibration
