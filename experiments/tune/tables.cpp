#include "pollab/experiments/tune/tables.hpp"

#include <fmt/format.h>

#include <set>

#include "pollab/experiments/results/pinned.hpp"
#include "pollab/experiments/tune/environment.hpp"

namespace pollab::tune {
namespace {

std::optional<double> figure_in(const std::map<std::string, double>& figures,
                                const std::string& column) {
  const auto found = figures.find(column);
  return found == figures.end() ? std::nullopt : std::optional{found->second};
}

Line trial_figures(const Goal& goal, const Trial& trial) {
  Line line{text_field("status", state_name(trial.state))};
  const auto add = [&](const std::string& column, std::optional<double> value) {
    append_new_fields(line, {real_field(column, value, csv_decimals)});
  };
  for (const Measure& measure : goal.measures)
    add(measure.column, figure_in(trial.means, measure.column));
  add(goal.traded().column, figure_in(trial.means, goal.traded().column));
  const Row row{.outcome = {.status = trial.has_figures() ? JobStatus::ok : JobStatus::error,
                            .measurement = {.footprint = trial.footprint}}};
  add("pinned_mib_per_rank", value_of(*find_measure("pinned_mib_per_rank"), row));
  for (const Column& part : pinned_part_columns())
    append_new_fields(line, {part.field(part.name, row)});
  for (const Limit& limit : goal.limits)
    add(limit.measure.column, figure_in(trial.worst, limit.measure.column));
  return line;
}

std::set<std::string> changed_keys(const Tuning& tuning) {
  std::set<std::string> keys;
  for (const Trial& trial : tuning.trials) {
    for (const auto& change : trial.changes) keys.insert(change.first);
  }
  return keys;
}

Line trial_line(Line line, const Goal& goal, const std::set<std::string>& keys,
                const Trial& trial) {
  append_new_fields(line, trial_figures(goal, trial));
  for (const std::string& key : keys) {
    const auto own = trial.changes.find(key);
    line.push_back(own == trial.changes.end() ? Field{.name = key}
                                              : text_field(key, plain_text(own->second)));
  }
  line.push_back(text_field("note", trial.note));
  return line;
}

Field percent_field(std::string name, std::optional<double> share) {
  return real_field(std::move(name), share ? std::optional{100 * *share} : std::nullopt, 2);
}

Line duel_fields(const Goal& goal, const Duel& duel) {
  const std::string& column = goal.measure().column;
  const std::optional<Interval>& interval = duel.interval;
  return {real_field("best", figure_in(duel.best.means, column), csv_decimals),
          real_field("defaults", figure_in(duel.defaults.means, column), csv_decimals),
          percent_field("gain_percent", duel.gain),
          percent_field("gain_low", interval ? std::optional{interval->low} : std::nullopt),
          percent_field("gain_high", interval ? std::optional{interval->high} : std::nullopt),
          flag_field("gain_is_clear", duel.is_ahead),
          flag_field("defaults_fit", duel.defaults.state == Trial::State::fits)};
}

Line result_line(const Goal& goal, const Tuning& tuning) {
  const auto skipped = std::ranges::count(tuning.trials, Trial::State::skipped, &Trial::state);
  Line line{flag_field("fits", tuning.best.has_value()),
            text_field("measure", goal.measure().column),
            count_field("trials", tuning.trials.size() - static_cast<std::size_t>(skipped)),
            tuning.distinct_settings ? count_field("settings", *tuning.distinct_settings)
                                     : Field{.name = "settings"}};
  if (!tuning.confirmation) return line;
  const Confirmation& confirmed = *tuning.confirmation;
  line.push_back(count_field("best_trial", *tuning.best + 1));
  line.push_back(count_field("first_new_seed", confirmed.first_seed));
  line.push_back(count_field("new_seeds", confirmed.seeds));
  append_new_fields(line, duel_fields(goal, confirmed.overall));
  line.push_back(confirmed.obstacle.empty()
                     ? flag_field("survives_ranges", confirmed.survives_ranges())
                     : Field{.name = "survives_ranges"});
  for (std::size_t corner = 0; corner < corner_count; ++corner) {
    line.push_back(percent_field(std::string{"gain_"} + corner_names.at(corner),
                                 confirmed.corners.at(corner).gain));
  }
  return line;
}

std::string defaults_text(const Study& study, const std::string& key) {
  const Plan& plan = study.defaults();
  if (const std::optional<std::string> variable = variable_in(key))
    return value_of_variable(plan.scenario(), *variable).value_or("unset");
  Point point = plan.point(plan.runs().front());
  SettingList settings;
  declare_settings(settings, point);
  const Setting& setting = *settings.find(key);
  std::vector<std::string> texts;
  for (const SettingValue& value : plan.settings().at(key))
    texts.push_back(setting.kind == SettingKind::bytes ? setting.show(value) : plain_text(value));
  return fmt::to_string(fmt::join(texts, " or "));
}

}  // namespace

Table tabulate_trials(const Goal& goal, const Tuning& tuning) {
  const std::set<std::string> keys = changed_keys(tuning);
  Table table;
  for (const Trial& trial : tuning.trials)
    table.push_back(trial_line({count_field("trial", table.size() + 1)}, goal, keys, trial));
  return table;
}

Table tabulate_trade(const Goal& goal, const Tuning& tuning, const Trade& trade) {
  const std::set<std::string> keys = changed_keys(tuning);
  Table table;
  for (const auto* points : {&trade.frontier, &trade.given}) {
    for (const TradePoint& point : *points) {
      const Line start{text_field("mark", std::string{point.mark}), text_field("role", point.role)};
      table.push_back(trial_line(start, goal, keys, *point.trial));
    }
  }
  return table;
}

Table tabulate_best(const Study& study, const Tuning& tuning) {
  Table table;
  if (!tuning.best) return table;
  for (const auto& [key, value] : tuning.trials[*tuning.best].changes) {
    table.push_back({text_field("key", key), text_field("best", plain_text(value)),
                     text_field("default", defaults_text(study, key))});
  }
  return table;
}

std::vector<LibraryVariables> variables_of(const Study& study, const Tuning& tuning) {
  if (!tuning.best) return {};
  const Changes& changes = tuning.trials[*tuning.best].changes;
  const Plan plan = study.plan_of(study.scenario_with(changes));
  const auto ranks_of = [&](const Run& run) { return plan.point(run).job.ranks; };
  const Point largest = plan.point(std::ranges::max(plan.runs(), {}, ranks_of));
  if (!study.runs_engine()) return {own_library_variables(largest.program.environment)};
  return {mvapich2_variables(largest.job.engine, largest.job.ranks, changes),
          open_mpi_variables(largest.job.engine, largest.job.ranks, changes)};
}

std::vector<NamedTable> tabulate_tuning(const Study& study, const Goal& goal,
                                        const Tuning& tuning) {
  Table points;
  if (tuning.confirmation) {
    for (const auto& [place, duel] : tuning.confirmation->points)
      append_new_fields(points.emplace_back(Line{text_field("point", place)}),
                        duel_fields(goal, duel));
  }
  Table variables;
  for (const LibraryVariables& each : variables_of(study, tuning)) {
    for (const auto& [name, value] : each.variables) {
      variables.push_back({text_field("library", each.library), text_field("name", name),
                           text_field("value", value)});
    }
  }
  return {{"result", {result_line(goal, tuning)}},
          {"best", tabulate_best(study, tuning)},
          {"points", points},
          {"trade", tabulate_trade(goal, tuning, trade_of(goal, tuning))},
          {"trials", tabulate_trials(goal, tuning)},
          {"variables", variables}};
}

}  // namespace pollab::tune
