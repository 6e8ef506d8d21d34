#include "pollab/experiments/results/verdict/leaders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace pollab {
namespace {

using Cells = std::vector<const Cell*>;

/// More would bury the verdict, so then only the last is named.
constexpr std::size_t most_named_behind = 5;

std::string from_to(const std::string& least, const std::string& most) {
  return least == most ? least : least + " to " + most;
}

std::string describe_values(const Measure& measure, const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return from_to(show_value(measure, least), show_value(measure, most));
}

std::string describe_delays(const std::vector<double>& distances) {
  const auto [least, most] = std::ranges::minmax(distances);
  if (most < 1) {
    const auto percent = [](double share) {
      return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0);
    };
    return from_to(percent(least), percent(most)) + " longer";
  }
  const auto factor = [](double share) {
    return fmt::format("{:.{}f}", 1 + share, share < 0.1 ? 2 : share < 9 ? 1 : 0);
  };
  return from_to(factor(least), factor(most)) + " times as long";
}

/// One variant's figures in the cells where it can win.
struct Showing {
  std::vector<double> values;
  std::vector<double> distances;
};

std::map<std::size_t, Showing> showings_in(const Cells& cells) {
  std::map<std::size_t, Showing> showings;
  for (const Cell* cell : cells) {
    for (const Entry& entry : cell->entries) {
      const std::optional<double> distance = distance_from_best(*cell, entry);
      if (!distance) continue;
      showings[entry.variant].values.push_back(judged_as(*cell, entry).scores[cell->measure]->mean);
      showings[entry.variant].distances.push_back(*distance);
    }
  }
  return showings;
}

std::string describe_front(const Comparison& comparison, const VariantNames& names,
                           const Cells& cells) {
  const Cell& first = *cells.front();
  const Measure& measure = comparison.measures.front();
  const std::string who = list_variants(names, first.leaders);
  const bool is_alone = first.leaders.size() == 1;
  if (std::string blind = describe_blind_tie(names, first, first.leaders); !blind.empty())
    return blind;
  if (measure.is_time() && is_alone) return who + " is fastest.";

  std::vector<double> values;
  for (const auto& [variant, showing] : showings_in(cells)) {
    if (std::ranges::count(first.leaders, variant) > 0)
      values.insert(values.end(), showing.values.begin(), showing.values.end());
  }
  const std::string figure = measure.is_time() ? ""
                                               : fmt::format(" on {}, at {}", measure.label,
                                                             describe_values(measure, values));
  if (is_alone) return fmt::format("{} leads{}.", who, figure);
  // Runs that vary by chance may hide a large difference, and twins were never compared.
  const bool may_differ = std::ranges::any_of(first.leaders, [&](std::size_t leader) {
    return first.find(leader)->twin || !first.find(leader)->timings.simulated;
  });
  if (may_differ || comparison.tolerance == 0)
    return fmt::format("{} lead{}, with no clear difference.", who, figure);
  return fmt::format("{} tie for the lead{}, with no clear difference of {:g}% or more.", who,
                     figure, 100 * comparison.tolerance);
}

std::string describe_those_behind(const Measure& measure, const VariantNames& names,
                                  const Cells& cells) {
  std::vector<std::pair<double, std::string>> behind;
  for (const auto& [variant, showing] : showings_in(cells)) {
    if (std::ranges::count(cells.front()->leaders, variant) > 0) continue;
    behind.emplace_back(std::ranges::max(showing.distances),
                        fmt::format("{} ({})", names(variant),
                                    measure.is_time() ? describe_delays(showing.distances)
                                                      : describe_values(measure, showing.values)));
  }
  if (behind.empty()) return "";
  std::ranges::stable_sort(behind, {}, [](const auto& each) { return each.first; });
  if (behind.size() > most_named_behind) return " Last: " + behind.back().second + ".";
  std::vector<std::string> items;
  for (const auto& each : behind) items.push_back(each.second);
  return " Behind: " + list_in_words(items) + ".";
}

std::string describe_failures(const VariantNames& names, const Cells& cells) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> counts;
  for (const Cell* cell : cells) {
    for (const Entry& entry : cell->entries) {
      if (!entry.can_win()) ++counts[{entry.variant, describe_failure(entry)}];
    }
  }
  std::string text;
  for (const auto& [failure, count] : counts) {
    text += fmt::format(
        " {} {}{}.", names(failure.first), failure.second,
        count == cells.size() ? "" : fmt::format(" at {} of these {} points", count, cells.size()));
  }
  return text;
}

}  // namespace

std::string describe_leaders(const Comparison& comparison, const VariantNames& names,
                             const std::vector<const Cell*>& cells) {
  const Cell& first = *cells.front();
  const Measure& measure = comparison.measures.front();
  if (first.leaders.empty()) {
    return (std::ranges::any_of(first.entries, &Entry::can_win)
                ? "no run reports " + measure.column + "."
                : "no variant can win.") +
           describe_failures(names, cells);
  }
  if (first.entries.size() == 1) return "only " + list_variants(names, first.leaders) + " ran.";
  return describe_front(comparison, names, cells) + describe_those_behind(measure, names, cells) +
         describe_failures(names, cells);
}

}  // namespace pollab
