#include "pollab/experiments/sweep/sensitivity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/scenario/costs.hpp"
#include "pollab/experiments/sweep/sweep.hpp"

namespace pollab {
namespace {

bool is_cost(const Setting& setting) {
  return setting.kind == SettingKind::duration || setting.kind == SettingKind::real;
}

void scale_cost(Hardware& hardware, const std::string& key, double factor) {
  SettingList settings;
  declare_settings(settings, hardware);
  const Setting& setting = *settings.find(key);
  const double scaled =
      std::clamp(*number_of(setting.get()) * factor, setting.minimum, setting.maximum);
  setting.store(setting.kind == SettingKind::real
                    ? SettingValue{scaled}
                    : SettingValue{std::int64_t{std::llround(scaled)}});
}

bool same_outcomes(const Results& left, const Results& right,
                   const std::vector<Measure>& measures) {
  return std::ranges::equal(left.rows, right.rows, [&](const Row& one, const Row& other) {
    return one.outcome.status == other.outcome.status &&
           std::ranges::all_of(measures, [&](const Measure& measure) {
             return value_of(measure, one) == value_of(measure, other);
           });
  });
}

std::vector<std::string> find_upsets(const RunRecord& record, const Comparison& before,
                                     const Comparison& after) {
  std::vector<std::string> upsets;
  for (std::size_t at = 0; at < before.cells.size(); ++at) {
    const std::vector<std::size_t>& present = after.cells[at].leaders;
    if (keeps_a_leader(before.cells[at], after.cells[at])) continue;
    const std::string place = describe_coordinates(record.axes, after.cells[at].coordinates);
    upsets.push_back(place + (place.empty() ? "" : ": ") +
                     (present.empty() ? "nobody" : describe_leaders_of(record, after.cells[at])));
  }
  return upsets;
}

std::string crossovers_of(const Series& series, std::size_t variant) {
  std::vector<std::string> places;
  for (const Crossover& crossover : series.crossovers) {
    if (crossover.variant == variant) places.push_back(describe_place(crossover));
  }
  return places.empty() ? "none" : fmt::to_string(fmt::join(places, ", then "));
}

std::vector<std::string> find_moves(const RunRecord& record, const Comparison& before,
                                    const Comparison& after) {
  std::vector<std::string> moves;
  for (std::size_t at = 0; at < before.series.size(); ++at) {
    const std::string& label = before.series[at].label;
    for (std::size_t variant = 1; variant < record.variants.size(); ++variant) {
      const std::string former = crossovers_of(before.series[at], variant);
      const std::string present = crossovers_of(after.series[at], variant);
      if (former == present) continue;
      moves.push_back(fmt::format("{}{}: {} -> {}", record.variants[variant].name,
                                  label.empty() ? "" : " with " + label, former, present));
    }
  }
  return moves;
}

Line trial_fields(const Trial& trial) {
  return {text_field("cost", trial.key), real_field("factor", trial.factor, 1),
          text_field("winners", trial.upsets.empty() ? "survive" : "change"),
          text_field("crossovers", fmt::to_string(fmt::join(trial.moves, "; "))),
          text_field("new_winners", fmt::to_string(fmt::join(trial.upsets, "; ")))};
}

}  // namespace

std::vector<std::string> uncertain_costs(const RunRecord& record) {
  std::vector<std::string> keys;
  for (const Setting& setting : hardware_settings().all()) {
    if (!is_cost(setting)) continue;
    const bool uncertain =
        std::ranges::any_of(profiles_in_use(record), [&](const Profile* profile) {
          return profile->at(setting.key).origin != Origin::measured;
        });
    const std::vector<SettingValue>& values = record.settings.at(setting.key);
    const bool nonzero = std::any_of(values.begin(), values.end(), [&](const SettingValue& value) {
      return number_of(setting.parse(value)) != 0;
    });
    if (uncertain && nonzero) keys.push_back(setting.key);
  }
  return keys;
}

void check_is_cost(const std::string& key) {
  std::vector<std::string> costs;
  for (const Setting& setting : hardware_settings().all()) {
    if (is_cost(setting)) costs.push_back(setting.key);
  }
  if (std::find(costs.begin(), costs.end(), key) != costs.end()) return;
  throw InputError(fmt::format("\"{}\" is not a time or a rate of a profile; did you mean \"{}\"?",
                               key, nearest_name(key, costs)));
}

Trial run_trial(const Plan& plan, const Results& original, const std::string& key, double factor,
                const Resources& resources) {
  const auto adjust = [&](const Run&, Point& point) {
    scale_cost(point.platform.hardware, key, factor);
  };
  const SweepEnd end = run_sweep(plan, {.resources = resources, .adjust = adjust});
  if (!end.refusal.empty()) throw InputError(end.refusal);
  const Comparison before = compare(original);
  const Comparison after = compare(end.results);
  return {.key = key,
          .factor = factor,
          .has_effect = !same_outcomes(original, end.results, before.measures),
          .upsets = find_upsets(original.record, before, after),
          .moves = find_moves(original.record, before, after)};
}

Table tabulate_trials(const std::vector<Trial>& trials) {
  Table table;
  for (const Trial& trial : trials) {
    table.push_back(trial_fields(trial));
    table.back().push_back(flag_field("has_effect", trial.has_effect));
  }
  return table;
}

std::string format_trials(const std::vector<Trial>& trials) {
  Table table;
  std::set<std::string> without_effect;
  std::set<std::string> decisive;
  for (const Trial& trial : trials) without_effect.insert(trial.key);
  for (const Trial& trial : trials) {
    if (!trial.has_effect) continue;
    table.push_back(trial_fields(trial));
    without_effect.erase(trial.key);
    if (!trial.upsets.empty()) decisive.insert(trial.key);
  }
  std::string text =
      "\nSensitivity, with each cost halved and doubled in turn:\n" + format_aligned(table);
  if (!without_effect.empty())
    text += fmt::format("No effect: {}.\n", fmt::join(without_effect, ", "));
  if (decisive.empty()) return text + "The winner survives at every point, in every trial.\n";
  return text + fmt::format("Somewhere the winner changes with: {}.\n", fmt::join(decisive, ", "));
}

}  // namespace pollab
