#include "pollab/experiments/tune/confirmation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pollab/experiments/sweep/range_check.hpp"

namespace pollab::tune {
namespace {

using Rows = std::vector<Row>;

/// A simulation's seeds differ little, and a real machine's runs much.
constexpr std::uint32_t exact_seeds = 3;
constexpr std::uint32_t chancy_seeds = 5;

/// The mean over the points, for each repetition.
Samples samples_of(const Measure& measure, const Rows& rows) {
  std::map<std::uint32_t, std::vector<double>> values;
  for (const Row& row : rows) {
    if (const std::optional<double> value = value_of(measure, row))
      values[row.run.repetition].push_back(*value);
  }
  Samples samples;
  for (const auto& [repetition, own] : values) samples[repetition] = mean_over_points(own);
  return samples;
}

Duel fight(const Goal& goal, const Rows& best, const Rows& defaults, bool is_exact) {
  Duel duel{.best = assess(goal, best), .defaults = assess(goal, defaults)};
  if (!duel.best.has_figures() || !duel.defaults.has_figures()) return duel;
  const Measure& measure = goal.measure();
  const std::optional<Difference> difference =
      paired_difference(samples_of(measure, best), samples_of(measure, defaults));
  if (!difference) return duel;
  const double better_by = duel.defaults.cost - duel.best.cost;
  const double base = duel.defaults.means.at(measure.column);
  const double doubt = difference->half_width.value_or(0);
  if (base > 0) duel.gain = better_by / base;
  if (base > 0 && difference->half_width)
    duel.interval = Interval{(better_by - doubt) / base, (better_by + doubt) / base};
  const bool is_clear = (is_exact || difference->half_width) &&
                        std::abs(better_by) > std::max(doubt, goal.tolerance * std::abs(base));
  duel.is_ahead = is_clear && better_by > 0;
  duel.is_behind = is_clear && better_by < 0;
  return duel;
}

Rows rows_of_cell(Rows rows, std::size_t cell) {
  std::erase_if(rows, [cell](const Row& row) { return row.run.cell != cell; });
  return rows;
}

class Confirmer {
 public:
  Confirmer(const Study& study, const Goal& goal, const Changes& best, const Plan& searched,
            Runner& runner, const ConfirmationOptions& options)
      : study_(study),
        goal_(goal),
        best_(best),
        runner_(runner),
        options_(options),
        is_exact_(!varies_by_chance(study.backend(), searched.settings())) {
    result_.seeds = is_exact_ ? exact_seeds : chancy_seeds;
    for (const Run& run : searched.runs()) {
      result_.first_seed = std::max(result_.first_seed, searched.point(run).job.seed + 1);
      result_.seeds = std::max(result_.seeds, run.repetition);
    }
  }

  Confirmation run() {
    const Plan best = on_new_seeds(best_, result_.seeds);
    const Plan defaults = on_new_seeds({}, result_.seeds);
    const std::vector<Rows> rows =
        run_orders({{describe(best_), &best}, {describe({}), &defaults}}, "on new seeds");
    result_.results = {make_record(best), rows[0]};
    result_.overall = fight(goal_, rows[0], rows[1], is_exact_);
    compare_points(best, rows[0], rows[1]);
    check_ranges(rows[1]);
    return std::move(result_);
  }

 private:
  [[nodiscard]] Plan on_new_seeds(const Changes& changes, std::uint32_t seeds) const {
    Scenario scenario = study_.scenario_with(changes);
    for (const auto& [key, value] :
         {std::pair{"seed", result_.first_seed}, {"repetitions", std::uint64_t{seeds}}}) {
      override_setting(
          scenario, {.key = key, .values = {static_cast<std::int64_t>(value)}, .origin = "tune"});
    }
    return study_.plan_of(std::move(scenario));
  }

  std::vector<Rows> run_orders(const std::vector<Order>& orders, const std::string& what) {
    std::size_t done = 0;
    return runner_.run(orders, [&](std::size_t /*order*/, const Rows& /*rows*/) {
      options_.progress(++done, orders.size(), "the best and the defaults " + what);
    });
  }

  void compare_points(const Plan& plan, const Rows& best, const Rows& defaults) {
    std::set<std::size_t> cells;
    for (const Row& row : best) cells.insert(row.run.cell);
    if (cells.size() == 1) return;
    for (const std::size_t cell : cells) {
      const Rows own = rows_of_cell(best, cell);
      const Rows other = rows_of_cell(defaults, cell);
      const auto reports = [&](const Measure& measure) {
        return !other.empty() && value_of(measure, own.front()).has_value();
      };
      // Not every workload of a sweep has every column.
      Goal here = goal_;
      std::erase_if(here.limits, [&](const Limit& limit) { return !reports(limit.measure); });
      if (!reports(goal_.measure())) continue;
      result_.points.emplace_back(describe_coordinates(plan.axes(), plan.coordinates(cell)),
                                  fight(here, own, other, is_exact_));
    }
  }

  /// As `compare` would see the two, with the best as the baseline.
  [[nodiscard]] Corners corners_against_best(const Rows& defaults) const {
    Results both = result_.results;
    both.record.variants = {{"best"}, {"defaults"}};
    for (Row row : defaults) {
      row.run.variant = 1;
      both.rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(both.rows, {}, [](const Row& row) { return row.run.cell; });
    return choose_corners(both.record, compare(both));
  }

  void check_ranges(const Rows& defaults_rows) {
    std::string& obstacle = result_.obstacle;
    obstacle = obstacle_to_range_check(result_.results);
    if (!options_.checks_ranges) obstacle = "--no-ranges was given";
    if (result_.overall.best.state != Trial::State::fits) obstacle = "the settings do not fit";
    if (!obstacle.empty()) return;
    const Corners corners = corners_against_best(defaults_rows);
    if (corners.varied.empty()) {
      obstacle =
          corners.held.empty() ? "the profile gives none" : "you set each parameter that has one";
      return;
    }
    const std::uint32_t seeds = is_exact_ ? 1 : result_.seeds;
    const Plan best = on_new_seeds(best_, seeds);
    const Plan defaults = on_new_seeds({}, seeds);
    std::vector<Order> orders;
    for (std::size_t corner = 0; corner < corner_count; ++corner) {
      std::string place;
      for (const VariedParameter& varied : corners.varied)
        place += fmt::format("; {}={}", varied.parameter.key, plain_text(varied.ends.at(corner)));
      const auto move = [&corners, corner](Point& point) {
        move_to_corner(point, corners, corner);
      };
      orders.push_back({describe(best_) + place, &best, move});
      orders.push_back({describe({}) + place, &defaults, move});
    }
    const std::vector<Rows> rows = run_orders(orders, "at the ends of the ranges");
    for (std::size_t corner = 0; corner < corner_count; ++corner)
      result_.corners.at(corner) = fight(goal_, rows[2 * corner], rows[2 * corner + 1], is_exact_);
  }

  const Study& study_;
  const Goal& goal_;
  const Changes& best_;
  Runner& runner_;
  const ConfirmationOptions& options_;
  bool is_exact_;
  Confirmation result_;
};

}  // namespace

bool Confirmation::survives_ranges() const {
  return std::ranges::all_of(corners, [&](const Duel& corner) {
    const bool keeps_lead = corner.is_ahead || !overall.is_ahead || !corner.defaults.has_figures();
    const bool loses = corner.is_behind && corner.defaults.state == Trial::State::fits;
    return corner.best.state == Trial::State::fits && keeps_lead && !loses;
  });
}

Confirmation confirm(const Study& study, const Goal& goal, const Changes& best,
                     const Plan& searched, Runner& runner, const ConfirmationOptions& options) {
  return Confirmer{study, goal, best, searched, runner, options}.run();
}

}  // namespace pollab::tune
