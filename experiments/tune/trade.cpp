#include "pollab/experiments/tune/trade.hpp"

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/columns.hpp"

namespace pollab::tune {
namespace {

void add_point(std::vector<TradePoint>& points, const Measure& measure, TradePoint point) {
  const Trial& trial = *point.trial;
  if (!trial.has_figures() || !trial.means.contains(measure.column)) return;
  point.mib = mebibytes(trial.footprint.pinned_bytes);
  point.value = trial.means.at(measure.column);
  points.push_back(std::move(point));
}

char nth_mark(std::size_t number, char first, char last) {
  return std::cmp_greater(number, last - first) ? '+' : static_cast<char>(first + number);
}

}  // namespace

Trade trade_of(const Goal& goal, const Tuning& tuning) {
  Trade trade{.measure = goal.traded()};
  for (const Limit& limit : goal.limits) {
    if (limit.measure.column == "pinned_mib_per_rank") trade.limit_mib = limit.value;
  }
  const Measure& measure = trade.measure;
  add_point(trade.given, measure, {&tuning.defaults, '@', "defaults"});
  for (std::size_t at = 0; at < tuning.rivals.size(); ++at) {
    const Trial& rival = tuning.rivals[at];
    add_point(trade.given, measure, {&rival, nth_mark(at, '1', '9'), rival.label()});
  }

  std::vector<TradePoint> points;
  for (std::size_t at = 0; at < tuning.trials.size(); ++at)
    add_point(points, measure, {&tuning.trials[at], '.', tuning.best == at ? "best" : ""});
  std::ranges::stable_sort(points, {}, [&](const TradePoint& point) {
    return std::tuple{point.mib, measure.as_cost(point.value), point.role.empty()};
  });
  std::optional<double> to_beat;
  for (TradePoint& point : points) {
    const double cost = measure.as_cost(point.value);
    if (point.role.empty() && to_beat && cost >= *to_beat) {
      trade.others.push_back(std::move(point));
      continue;
    }
    to_beat = std::min(to_beat.value_or(cost), cost - goal.tolerance * std::abs(cost));
    point.mark = nth_mark(trade.frontier.size(), 'a', 'z');
    trade.frontier.push_back(std::move(point));
  }
  return trade;
}

}  // namespace pollab::tune
