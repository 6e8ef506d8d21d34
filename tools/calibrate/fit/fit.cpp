#include "pollab/tools/calibrate/fit/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pollab/tools/calibrate/fit/differences.hpp"
#include "pollab/tools/calibrate/fit/first_guess.hpp"
#include "pollab/tools/calibrate/fit/least_squares.hpp"
#include "pollab/tools/calibrate/fit/stages.hpp"
#include "pollab/tools/calibrate/parameters.hpp"
#include "pollab/tools/calibrate/predict.hpp"

namespace pollab::calibration {
namespace {

Observations only(Observations observations, const ObservationTest& test) {
  std::erase_if(observations, std::not_fn(test));
  return observations;
}

std::set<std::string> systems_of(const Observations& observations) {
  std::set<std::string> systems;
  for (const Observation& observation : observations) systems.insert(observation.system);
  return systems;
}

/// Without the knobs that are fixed, or that none of the observations speaks of.
Stage narrowed(Stage stage, const Observations& covered, const std::vector<std::string>& fixed) {
  std::erase_if(stage.knobs, [&](const Knob& knob) {
    return std::ranges::count(fixed, knob.parameters.front()) > 0 || !knob.is_decided_by(covered);
  });
  return stage;
}

class StageFit {
 public:
  StageFit(const Profile& start, Observations observations, const Stage& stage)
      : start_(start),
        observations_(std::move(observations)),
        knobs_(stage.knobs),
        pull_to_base_(stage.pull_to_base) {}

  [[nodiscard]] Profile best_profile() const { return profile_at(search()); }

  void improve(Fit& fit) const {
    const std::vector<double> best = search();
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
  [[nodiscard]] std::vector<double> search() const {
    return least_squares([&](const std::vector<double>& at) { return residuals_at(at); },
                         knobs_.size());
  }

  [[nodiscard]] double weight_of(const Observation& observation) const {
    // A system counts the same however many rows it has published.
    const auto rows = std::ranges::count(observations_, observation.system, &Observation::system);
    const double fair_rows = static_cast<double>(observations_.size()) /
                             static_cast<double>(systems_of(observations_).size());
    // The largest sizes also stand for those beyond them, which were spared.
    return std::sqrt(fair_rows / static_cast<double>(rows)) *
           (observation.bytes >= 256 << 10 ? 2 : 1);
  }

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
      residuals.push_back(weight_of(residual.observation) *
                          std::log(residual.predicted / residual.observation.measured));
    }
    for (const double log_factor : log_factors) residuals.push_back(pull_to_base_ * log_factor);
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
  double pull_to_base_;
};

/// Gives each of the stage's parameters the range of what the systems would ask for alone.
void add_ranges(Profile& profile, const Stage& stage, const Observations& covered) {
  const std::set<std::string> systems = systems_of(covered);
  if (systems.size() < 2) return;
  for (const std::string& system : systems) {
    const Observations own =
        only(covered, [&](const Observation& seen) { return seen.system == system; });
    const Stage own_stage = narrowed(stage, own, {});
    if (own_stage.knobs.empty()) continue;
    const Profile alone = StageFit(profile, own, own_stage).best_profile();
    for (const Knob& knob : own_stage.knobs) {
      for (const std::string_view name : knob.parameters)
        widen_range(profile, name, magnitude(alone, name));
    }
  }
}

}  // namespace

Fit fit_profile(Profile base, const Observations& observations, std::vector<std::string> fixed,
                FitDetail detail) {
  const Observations fitted =
      only(observations, [](const Observation& seen) { return seen.use == Use::fitted; });
  Fit fit{.profile = base};
  make_first_guess(fit.profile, fitted);
  const std::vector<std::string> held = fixed;
  for (const std::string& name : held)
    parameter_named(fit.profile, name) = parameter_named(base, name);

  for (const std::string& name : fit_differences(fit.profile, fitted, held)) fixed.push_back(name);
  for (const Stage& whole : fit_stages()) {
    const Observations covered = only(fitted, whole.covers);
    Stage stage = narrowed(whole, covered, fixed);
    if (stage.knobs.empty()) continue;
    for (Knob& knob : stage.knobs) {
      std::erase_if(knob.parameters,
                    [&](std::string_view name) { return std::ranges::count(held, name) > 0; });
    }
    if (detail == FitDetail::values) {
      fit.profile = StageFit(fit.profile, covered, stage).best_profile();
    } else {
      StageFit(fit.profile, covered, stage).improve(fit);
      add_ranges(fit.profile, stage, covered);
    }
    for (const Knob& knob : stage.knobs)
      fixed.insert(fixed.end(), knob.parameters.begin(), knob.parameters.end());
  }

  fit.profile.calibrated_ranks = 0;
  fit.profile.calibrated_bytes = 0;
  for (const Observation& seen : observations) {
    if (seen.use == Use::unfitted || seen.reference ||
        (seen.is_collective() && seen.use != Use::fitted))
      continue;
    fit.profile.calibrated_ranks =
        std::max<std::int64_t>(fit.profile.calibrated_ranks, seen.setup.ranks);
    fit.profile.calibrated_bytes =
        std::max(fit.profile.calibrated_bytes, static_cast<std::int64_t>(seen.bytes));
  }
  return fit;
}

}  // namespace pollab::calibration
