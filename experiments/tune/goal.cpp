#include "pollab/experiments/tune/goal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <numeric>
#include <tuple>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/columns.hpp"

namespace pollab::tune {
namespace {

/// Far below the tolerance, so that saving memory costs no time that anybody would notice.
constexpr double negligible_share = 0.001;

/// A bare number is in the column's own unit. A size or a time may also bring its own.
double parse_bound(const Measure& measure, const std::string& text) {
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  const auto parse = [&](SettingKind kind) {
    return *number_of(Setting{.kind = kind, .maximum = 0x1p60}.parse(text));
  };
  if (has_unit && measure.unit == "MiB") return parse(SettingKind::bytes) / 0x1p20;
  if (has_unit && measure.unit == "us") return parse(SettingKind::duration) / 1e6;
  return parse(SettingKind::real);
}

Measure measure_to_limit(const std::string& written) {
  // The first run shows whether there is such a step.
  if (written.starts_with("step.") && written.ends_with("_us"))
    return {.column = written, .label = written, .unit = "us"};
  const std::string column = boost::to_lower_copy(written);
  if (const Measure* measure = find_measure(column)) return *measure;
  std::vector<std::string> known;
  for (const Measure& each : all_measures()) known.push_back(each.column);
  throw InputError(
      fmt::format("no such column of figures; did you mean \"{}\"?", nearest_name(column, known)));
}

std::vector<double> values_in(const Measure& measure, const std::vector<Row>& rows) {
  std::vector<double> values;
  for (const Row& row : rows) {
    if (const std::optional<double> value = value_of(measure, row)) values.push_back(*value);
  }
  return values;
}

std::vector<double> needed_values(const Measure& measure, const std::vector<Row>& rows) {
  std::vector<double> values = values_in(measure, rows);
  if (values.empty()) {
    throw InputError(measure.column +
                     ": these runs do not report it; choose a column that `pollab run` shows for "
                     "this scenario and backend");
  }
  return values;
}

void add_miss(Trial& trial, double excess, const std::string& note) {
  trial.state = Trial::State::over;
  trial.excess += excess;
  trial.note += (trial.note.empty() ? "" : "; ") + note;
}

void hold_to_limit(Trial& trial, const Limit& limit, const std::vector<Row>& rows) {
  const Measure& measure = limit.measure;
  const double worst = std::ranges::max(needed_values(measure, rows), {},
                                        [&](double value) { return measure.as_cost(value); });
  trial.worst[measure.column] = worst;
  const double beyond = measure.as_cost(worst) - measure.as_cost(limit.value);
  if (beyond <= 0) return;
  add_miss(trial, beyond / (limit.value > 0 ? limit.value : 1),
           fmt::format("{} is {:.6g}, and its limit {}", measure.column, worst, limit.value));
}

}  // namespace

std::string Limit::describe() const {
  return fmt::format("{} of at {} {}", measure.column,
                     measure.better == Better::lower ? "most" : "least", value);
}

Limit parse_limit(const std::string& text) {
  const std::string option = "--limit " + text;
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError(option + ": expected COLUMN=VALUE, as in pinned_mib_per_rank=32");
  try {
    const Measure measure = measure_to_limit(boost::trim_copy(text.substr(0, equals)));
    return {measure, parse_bound(measure, boost::trim_copy(text.substr(equals + 1)))};
  } catch (const InputError& error) {
    throw InputError(option + ": " + error.what());
  }
}

const Measure& Goal::traded() const {
  return measure().column.starts_with("pinned_") ? *find_measure("time_us") : measure();
}

std::optional<double> Goal::most_mib_per_rank() const {
  std::optional<double> most;
  for (const Limit& limit : limits) {
    if (limit.measure.column.starts_with("pinned_mib_per_"))
      most = std::min(most.value_or(limit.value), limit.value);
  }
  return most;
}

std::string describe(const Changes& changes) {
  std::vector<std::string> words;
  for (const auto& [key, value] : changes) words.push_back(key + "=" + plain_text(value));
  return words.empty() ? "defaults" : fmt::to_string(fmt::join(words, ", "));
}

std::string Trial::label() const {
  return variant.empty() ? describe(changes) : "variant " + variant;
}

std::string_view state_name(Trial::State state) {
  constexpr std::string_view names[] = {"fits", "over", "skipped", "failed"};
  return names[static_cast<std::size_t>(state)];
}

double mean_over_points(const std::vector<double>& values) {
  if (values.size() == 1) return values.front();
  const bool is_geometric = std::ranges::min(values) > 0;
  double sum = 0;
  for (const double value : values) sum += is_geometric ? std::log(value) : value;
  const double mean = sum / static_cast<double>(values.size());
  return is_geometric ? std::exp(mean) : mean;
}

Trial assess(const Goal& goal, const std::vector<Row>& rows) {
  Trial trial{.state = Trial::State::fits};
  for (const auto& row : rows) {
    const RunOutcome& outcome = row.outcome;
    if (outcome.status != JobStatus::ok)
      return {.note = fmt::format("{}: {}", status_name(outcome.status), note_of(outcome))};
    trial.footprint.raise_to(outcome.measurement.footprint);
    trial.counters += outcome.measurement.counters;
    if (!outcome.exceeded_limit.empty() && trial.note.empty())
      add_miss(trial, 1, outcome.exceeded_limit);
  }
  trial.cost = goal.measure().as_cost(mean_over_points(needed_values(goal.measure(), rows)));
  std::vector<Measure> shown = goal.measures;
  shown.push_back(goal.traded());
  for (const Measure& measure : shown) {
    if (const std::vector<double> values = values_in(measure, rows); !values.empty())
      trial.means[measure.column] = mean_over_points(values);
  }
  for (const Limit& limit : goal.limits) hold_to_limit(trial, limit, rows);
  return trial;
}

std::vector<std::size_t> rank_trials(const std::vector<Trial>& trials) {
  double least_cost = std::numeric_limits<double>::infinity();
  for (const Trial& trial : trials) {
    if (trial.state == Trial::State::fits) least_cost = std::min(least_cost, trial.cost);
  }
  const double as_good = least_cost + negligible_share * std::abs(least_cost);
  std::vector<std::size_t> order(trials.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) {
    const Trial& trial = trials[at];
    const double cost = trial.state == Trial::State::fits ? std::max(trial.cost, as_good) : 0;
    return std::tuple{trial.state,          trial.excess, cost, trial.footprint.pinned_bytes,
                      trial.changes.size(), trial.cost};
  });
  return order;
}

}  // namespace pollab::tune
