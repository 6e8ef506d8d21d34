#include "pollab/experiments/tune/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "pollab/experiments/results/pinned.hpp"
#include "pollab/experiments/tune/scenario_file.hpp"
#include "pollab/experiments/tune/tables.hpp"

namespace pollab::tune {
namespace {

std::string describe_goal(const Goal& goal) {
  std::vector<std::string> limits;
  for (const Limit& limit : goal.limits) limits.push_back(limit.describe());
  return fmt::format("the {} {}{}{}", goal.measure().better == Better::lower ? "lowest" : "highest",
                     goal.measure().column, limits.empty() ? "" : " with ",
                     fmt::join(limits, " and "));
}

std::string format_search(const Study& study, const Goal& goal, const Tuning& tuning) {
  const auto count = [&](Trial::State state) {
    return static_cast<std::size_t>(std::ranges::count(tuning.trials, state, &Trial::state));
  };
  std::vector<std::string> keys;
  for (const Dimension& dimension : study.space().dimensions) keys.push_back(dimension.key);
  const std::size_t skipped = count(Trial::State::skipped);
  const std::size_t failed = count(Trial::State::failed);
  const std::optional<std::size_t> all = tuning.distinct_settings;
  return fmt::format(
      "{}: backend={}, for {}\nSearched {}.\nRan {}{} settings{}{}.\n",
      study.defaults().scenario().name, backend_name(study.backend()), describe_goal(goal),
      fmt::join(keys, ", "), tuning.trials.size() - skipped, all ? fmt::format(" of {}", *all) : "",
      failed > 0 ? fmt::format(", of which {} failed", failed) : "",
      skipped > 0 ? fmt::format(", and passed over {} that could not fit", skipped) : "");
}

std::string describe_memory(const Footprint& footprint) {
  const std::string parts = describe_pinned(footprint);
  return fmt::format("{:.2f} MiB a rank{}{}", mebibytes(footprint.pinned_bytes),
                     parts.empty() ? "" : ": ", parts);
}

std::string figure_of(const Measure& measure, const Trial& trial) {
  const auto mean = trial.means.find(measure.column);
  return mean == trial.means.end() ? "no figure" : show_value(measure, mean->second);
}

/// As in "41.2 us against the defaults' 50.0 us, a gain of 17.6%".
std::string describe_duel(const Measure& measure, const Duel& duel) {
  if (!duel.best.has_figures()) return "the best settings end in " + duel.best.note;
  const std::string own = figure_of(measure, duel.best);
  if (!duel.defaults.has_figures())
    return own + ", while the defaults end in " + duel.defaults.note;
  std::string text = own + " against the defaults' " + figure_of(measure, duel.defaults);
  if (duel.gain) {
    const double sign = *duel.gain < 0 ? -100 : 100;
    text += fmt::format(", a {} of {:.1f}%", sign < 0 ? "loss" : "gain", sign * *duel.gain);
    if (duel.interval && duel.interval->high - duel.interval->low >= 0.001) {
      const auto [low, high] = std::minmax({sign * duel.interval->low, sign * duel.interval->high});
      text += fmt::format(" (95% interval {:.1f}..{:.1f})", low, high);
    }
  }
  if (!duel.is_ahead && !duel.is_behind) text += ", which is no clear difference";
  return duel.best.state == Trial::State::fits ? text : text + "; " + duel.best.note;
}

std::string format_gain(const Goal& goal, const Confirmation& confirmed, bool is_default) {
  const Duel& duel = confirmed.overall;
  std::string text = fmt::format(
      "On seeds {} to {}, which the search did not use: {}.\n", confirmed.first_seed,
      confirmed.first_seed + confirmed.seeds - 1,
      is_default ? figure_of(goal.measure(), duel.best) : describe_duel(goal.measure(), duel));
  if (is_default) return text + "They pin " + describe_memory(duel.best.footprint) + ".\n";
  for (const auto& [place, own] : confirmed.points)
    text += fmt::format("  At {}: {}.\n", place, describe_duel(goal.measure(), own));
  for (std::size_t at = 1; at < goal.measures.size(); ++at) {
    const Measure& other = goal.measures[at];
    text += fmt::format("  {}: {} against {}.\n", other.column, figure_of(other, duel.best),
                        figure_of(other, duel.defaults));
  }
  text += "They pin " + describe_memory(duel.best.footprint) + ".\n";
  if (duel.defaults.has_figures())
    text += "The defaults pin " + describe_memory(duel.defaults.footprint) + ".\n";
  if (duel.defaults.state == Trial::State::over)
    text += "The defaults do not fit: " + duel.defaults.note + ".\n";
  return text;
}

std::string format_ranges(const Goal& goal, const Confirmation& confirmed, bool is_default) {
  if (!confirmed.obstacle.empty())
    return "\nHow sure: the profile's ranges were not checked: " + confirmed.obstacle + ".\n";
  const bool survives = confirmed.survives_ranges();
  std::string text = fmt::format("\nHow sure: the {} {} the profile's ranges.\n",
                                 confirmed.overall.is_ahead ? "gain" : "choice",
                                 survives ? "survives" : "does not survive");
  if (is_default) {
    return survives ? "\nHow sure: the defaults fit at both ends of the profile's ranges.\n" : text;
  }
  for (std::size_t corner = 0; corner < corner_count; ++corner) {
    text += fmt::format("  At the ends that are {} the best: {}.\n", corner_names.at(corner),
                        describe_duel(goal.measure(), confirmed.corners.at(corner)));
  }
  return text;
}

std::string format_best(const Study& study, const Goal& goal, const Tuning& tuning) {
  const Trial& best = tuning.trials[*tuning.best];
  const bool is_default = best.changes.empty();
  std::string text = is_default ? "\nThe defaults are the best settings found.\n"
                                : "\nThe best settings found:\n" +
                                      format_aligned(tabulate_best(study, tuning)) + '\n';
  text += format_gain(goal, *tuning.confirmation, is_default);
  for (const Trial& rival : tuning.rivals) {
    if (rival.state != Trial::State::fits ||
        rival.cost >= best.cost - goal.tolerance * std::abs(best.cost))
      continue;
    text += fmt::format(
        "The variant {0} does better still, with settings that were not searched; --variant "
        "starts from it.\n",
        rival.variant);
  }
  return text + format_ranges(goal, *tuning.confirmation, is_default);
}

std::string format_nothing_fits(const Tuning& tuning) {
  const Trial& nearest = tuning.trials[rank_trials(tuning.trials).front()];
  if (!nearest.has_figures())
    return fmt::format("\nNo settings ran to their end. With {}: {}\n", nearest.label(),
                       nearest.note);
  if (nearest.state == Trial::State::fits)
    return "\nNothing that led the search fits on new seeds; raise repetitions, or the limit.\n";
  return fmt::format("\nNothing that was tried fits. The nearest is {},\nwhere {}.\nIt pins {}.\n",
                     nearest.label(), nearest.note, describe_memory(nearest.footprint));
}

std::string format_trade(const Trade& trade) {
  if (trade.frontier.empty()) return "";
  Table table;
  for (const auto* points : {&trade.frontier, &trade.given}) {
    for (const TradePoint& point : *points) {
      const Trial& trial = *point.trial;
      Line line{text_field("", std::string{point.mark}),
                real_field(trade.measure.column, point.value, 3), real_field("MiB", point.mib, 2)};
      append_new_fields(line, pinned_part_fields(trial.footprint));
      line.push_back(text_field("fits", trial.state == Trial::State::fits ? "yes" : "no"));
      const std::string label = boost::replace_all_copy(trial.label(), "engine.", "");
      line.push_back(text_field("settings", point.role == "best" ? "best: " + label : label));
      table.push_back(std::move(line));
    }
  }
  return "\nWhat memory buys, among the settings that ran:\n" + format_aligned(table) + '\n' +
         plot_trade(trade);
}

}  // namespace

std::string format_tuning(const Study& study, const Goal& goal, const Tuning& tuning) {
  std::string text = format_search(study, goal, tuning);
  text += tuning.best ? format_best(study, goal, tuning) : format_nothing_fits(tuning);
  text += format_trade(trade_of(goal, tuning));
  for (const LibraryVariables& variables : variables_of(study, tuning))
    text += '\n' + format_exports(variables);
  return text;
}

Outputs outputs_of(const Study& study, const Goal& goal, const Tuning& tuning) {
  const Trade trade = trade_of(goal, tuning);
  Outputs outputs{{"summary.txt", format_tuning(study, goal, tuning)},
                  {"trials.csv", format_csv(tabulate_trials(goal, tuning))}};
  if (!trade.frontier.empty()) {
    outputs["trade.csv"] = format_csv(tabulate_trade(goal, tuning, trade));
    outputs["trade.svg"] = draw_trade_svg(trade);
  }
  for (const LibraryVariables& variables : variables_of(study, tuning))
    outputs[variables.file_name] = format_exports(variables);
  if (!tuning.best) return outputs;
  const Backend backend = study.backend();
  outputs["best.toml"] = format_scenario(
      study.scenario_with(tuning.trials[*tuning.best].changes),
      fmt::format("What `pollab tune` found for {}.\n\n    pollab run best.toml{}\n",
                  describe_goal(goal),
                  backend == Backend{} ? "" : " --backend " + backend_name(backend)));
  return outputs;
}

}  // namespace pollab::tune
