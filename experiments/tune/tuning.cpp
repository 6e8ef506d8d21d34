#include "pollab/experiments/tune/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"

namespace pollab::tune {
namespace {

/// Of each trial, where runs vary by chance and the scenario does not say.
constexpr std::int64_t chancy_repetitions = 3;
/// Settings that are confirmed in turn, until one fits on the new seeds too.
constexpr std::size_t most_finalists = 3;

using Planned = std::vector<std::pair<Trial*, const Plan*>>;

class Tuner {
 public:
  Tuner(const Study& study, const Goal& goal, Runner& runner, const TuningOptions& options)
      : study_(study), goal_(goal), runner_(runner), options_(options) {}

  Tuning run() {
    if (const auto all = distinct_positions(study_.space()))
      result_.distinct_settings = all->size();
    budget_ = std::min(options_.trials.value_or(default_trials(result_.distinct_settings)),
                       result_.distinct_settings.value_or(SIZE_MAX));
    run_given_settings();
    const auto try_all = [this](const std::vector<Changes>& batch) { return try_batch(batch); };
    result_.trials = search(study_.space(), try_all, budget_, options_.search_seed);
    choose_best();
    if (!has_optimiser() && result_.distinct_settings != budget_) {
      result_.notes.emplace_back(
          "this pollab was built without dlib, so random settings took its optimiser's place.");
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Plan plan_for_search(Scenario scenario) const {
    if (varies_by_chance(study_.backend(), study_.defaults().settings()) &&
        find_assignment(scenario.settings, "repetitions") == nullptr) {
      scenario.settings.push_back(
          {.key = "repetitions", .values = {chancy_repetitions}, .origin = "tune"});
    }
    return study_.plan_of(std::move(scenario));
  }

  /// Fills in each trial that has a plan, and keeps its changes and its variant.
  void run_trials(const Planned& planned, const std::function<void(const Trial&)>& finished) {
    std::vector<Order> orders;
    for (const auto& [trial, plan] : planned) orders.push_back({trial->label(), plan});
    runner_.run(orders, [&](std::size_t at, const std::vector<Row>& rows) {
      Trial& trial = *planned[at].first;
      Trial assessed = assess(goal_, rows);
      assessed.changes = std::move(trial.changes);
      assessed.variant = std::move(trial.variant);
      trial = std::move(assessed);
      finished(trial);
    });
  }

  [[nodiscard]] std::string describe_outcome(const Trial& trial) const {
    if (!trial.has_figures()) return trial.label() + ": " + trial.note;
    return fmt::format("{}, {:.1f} MiB{}: {}",
                       show_value(goal_.measure(), trial.means.at(goal_.measure().column)),
                       mebibytes(trial.footprint.pinned_bytes),
                       trial.state == Trial::State::over ? ", over" : "", trial.label());
  }

  void run_given_settings() {
    std::deque<Plan> plans;
    for (const std::string& name : study_.rivals()) result_.rivals.push_back({.variant = name});
    Planned planned{
        {&result_.defaults, &plans.emplace_back(plan_for_search(study_.scenario_with({})))}};
    for (Trial& rival : result_.rivals) {
      planned.emplace_back(
          &rival, &plans.emplace_back(plan_for_search(study_.scenario_of_rival(rival.variant))));
    }
    std::size_t done = 0;
    run_trials(planned, [&](const Trial& trial) {
      options_.confirmation.progress(++done, planned.size(), describe_outcome(trial));
    });
  }

  [[nodiscard]] bool starts_over_limit(const Plan& plan) const {
    const std::optional<double> most_mib = goal_.most_mib_per_rank();
    return most_mib && mebibytes(study_.least_pinned_bytes(plan)) > *most_mib;
  }

  /// Such settings are run only while they might be the nearest miss.
  void run_or_skip(const Planned& over_limit) {
    Planned hopeful;
    for (const auto& [trial, plan] : over_limit) {
      const std::uint64_t bytes = study_.least_pinned_bytes(*plan);
      trial->state = Trial::State::skipped;
      trial->excess = mebibytes(bytes);
      trial->note = fmt::format("not run, since it pins at least {:.1f} MiB a rank", trial->excess);
      if (bytes <= least_pinned_bytes_) hopeful.emplace_back(trial, plan);
    }
    run_trials(hopeful, [this](const Trial& trial) { show_trial(trial); });
  }

  std::vector<Trial> try_batch(const std::vector<Changes>& batch) {
    std::vector<Trial> trials(batch.size());
    std::deque<Plan> plans;
    Planned planned;
    Planned over_limit;
    for (std::size_t at = 0; at < batch.size(); ++at) {
      Trial& trial = trials[at];
      trial.changes = batch[at];
      try {
        const Plan& plan = plans.emplace_back(plan_for_search(study_.scenario_with(batch[at])));
        (starts_over_limit(plan) ? over_limit : planned).emplace_back(&trial, &plan);
      } catch (const InputError& error) {
        trial.note = std::string{"refused: "} + error.what();
        show_trial(trial);
      }
    }
    run_trials(planned, [this](const Trial& trial) { show_trial(trial); });
    run_or_skip(over_limit);
    return trials;
  }

  void show_trial(const Trial& trial) {
    if (trial.has_figures())
      least_pinned_bytes_ = std::min(least_pinned_bytes_, trial.footprint.pinned_bytes);
    options_.confirmation.progress(++tried_, budget_, describe_outcome(trial));
  }

  [[nodiscard]] Confirmation confirm_trial(std::size_t at) const {
    return confirm(study_, goal_, result_.trials[at].changes,
                   plan_for_search(study_.scenario_with({})), runner_, options_.confirmation);
  }

  void choose_best() {
    std::vector<Trial>& trials = result_.trials;
    for (std::size_t turn = 0; turn < most_finalists && !result_.best; ++turn) {
      const std::size_t at = rank_trials(trials).front();
      if (trials[at].state != Trial::State::fits) return;
      Confirmation confirmation = confirm_trial(at);
      const Trial& again = confirmation.overall.best;
      if (again.state == Trial::State::fits) {
        result_.best = at;
        result_.confirmation = std::move(confirmation);
        break;
      }
      trials[at].state = again.state;
      trials[at].excess = again.excess;
      trials[at].note = "on new seeds, " + again.note;
      result_.notes.push_back(
          fmt::format("{} led the search, but {}.", trials[at].label(), trials[at].note));
    }
    if (result_.best) keep_defaults_if_better();
  }

  void keep_defaults_if_better() {
    const Duel& duel = result_.confirmation->overall;
    const auto own = std::ranges::find(result_.trials, Changes{}, &Trial::changes);
    if (duel.defaults.state != Trial::State::fits || own == result_.trials.end() ||
        result_.trials[*result_.best].changes.empty())
      return;
    const bool gains_nothing =
        duel.best.cost >= duel.defaults.cost &&
        duel.best.footprint.pinned_bytes >= duel.defaults.footprint.pinned_bytes;
    if (!duel.is_behind && !gains_nothing) return;
    result_.notes.push_back(
        fmt::format("{} led the search, but did not beat the defaults on new seeds.",
                    result_.trials[*result_.best].label()));
    result_.best = static_cast<std::size_t>(own - result_.trials.begin());
    result_.confirmation = confirm_trial(*result_.best);
  }

  const Study& study_;
  const Goal& goal_;
  Runner& runner_;
  const TuningOptions& options_;
  std::size_t budget_ = 0;
  std::size_t tried_ = 0;
  std::uint64_t least_pinned_bytes_ = UINT64_MAX;
  Tuning result_;
};

}  // namespace

Tuning run_tuning(const Study& study, const Goal& goal, Runner& runner,
                  const TuningOptions& options) {
  return Tuner{study, goal, runner, options}.run();
}

}  // namespace pollab::tune
