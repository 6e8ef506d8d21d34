// A finished search as tables, for CSV and JSON.
#pragma once

#include <vector>

#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/tune/trade.hpp"
#include "pollab/experiments/tune/variables.hpp"

namespace pollab::tune {

/// A line for each trial, in the order of the search. A key is empty where it was left alone.
[[nodiscard]] Table tabulate_trials(const Goal& goal, const Tuning& tuning);

/// The frontier, then the defaults and the variants.
[[nodiscard]] Table tabulate_trade(const Goal& goal, const Tuning& tuning, const Trade& trade);

/// Empty if no settings fit.
[[nodiscard]] std::vector<LibraryVariables> variables_of(const Study& study, const Tuning& tuning);

/// "result", "best", "points", "trade", "trials" and "variables".
[[nodiscard]] std::vector<NamedTable> tabulate_tuning(const Study& study, const Goal& goal,
                                                      const Tuning& tuning);

/// A key and its value, as the scenario has it and as the best settings do. It may have several.
[[nodiscard]] Table tabulate_best(const Study& study, const Tuning& tuning);

}  // namespace pollab::tune
