#include "pollab/experiments/results/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "pollab/experiments/results/verdict/leaders.hpp"
#include "pollab/experiments/results/verdict/trade.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

constexpr const char* no_verdict =
    "the variants differ only in keys that have no effect, so there is no verdict.";

std::string describe_lead(const Comparison& comparison, const VariantNames& names, const Lead& lead,
                          const std::string& axis) {
  const std::string stretch =
      lead.from.text == lead.to.text
          ? fmt::format("At {}={}", axis, lead.from.text)
          : fmt::format("From {}={} to {}", axis, lead.from.text, lead.to.text);
  std::vector<const Cell*> cells;
  for (const std::size_t at : lead.cells) cells.push_back(&comparison.cells[at]);
  const std::string sentence = fmt::format(
      "{}, {}", stretch, lead.moot ? no_verdict : describe_leaders(comparison, names, cells));
  if (lead.close_behind.empty()) return sentence;
  return fmt::format("{} Within {:g}%: {}.", sentence, 100 * close_margin,
                     list_variants(names, lead.close_behind));
}

/// `place` is empty if the sweep has no other cell.
std::string describe_cell(const RunRecord& record, const Comparison& comparison, const Cell& cell,
                          const std::string& place) {
  if (cell.is_moot()) return (place.empty() ? "Here " : "At " + place + ", ") + no_verdict + '\n';
  const VariantNames names = names_at(record, cell);
  return (place.empty() ? "Verdict: " : "At " + place + ", ") +
         (comparison.measures.size() == 1 ? describe_leaders(comparison, names, {&cell})
                                          : describe_trades(cell, names, comparison.tolerance)) +
         '\n';
}

std::string describe_series(const RunRecord& record, const Comparison& comparison,
                            const Series& series) {
  const std::string& axis = record.axes[*comparison.scale_axis];
  const VariantNames names = [&](std::size_t variant) {
    return with_held_keys(record, variant, label_along(record, comparison, series, variant));
  };
  std::string lines;
  if (comparison.measures.size() == 1) {
    for (const Lead& lead : series.leads)
      lines += describe_lead(comparison, names, lead, axis) + '\n';
  } else {
    // The terms of a trade differ from one size to the next.
    for (const std::size_t at : series.cells) {
      const Cell& cell = comparison.cells[at];
      lines += describe_cell(record, comparison, cell,
                             axis + "=" + cell.coordinates[*comparison.scale_axis].text);
    }
  }
  for (const Crossover& crossover : series.crossovers) {
    lines +=
        fmt::format("Crossover: {} {} {}{} {}.\n", names(crossover.variant),
                    crossover.starts_faster ? "falls behind" : "overtakes", names(0),
                    on_measure(comparison, crossover.measure), describe_place(crossover, axis));
  }
  return lines;
}

std::vector<std::string> describe_cost(const RunRecord& record, const std::string& key) {
  const Setting& setting = *hardware_settings().find(key);
  const std::vector<const Profile*> profiles = profiles_in_use(record);
  std::vector<std::string> lines;
  for (const SettingValue& written : record.settings.at(key)) {
    const ProfileParameter used{.key = key, .value = setting.parse(written)};
    std::string origin = "set by you";
    for (const Profile* profile : profiles) {
      const ProfileParameter& given = profile->at(key);
      if (given.value != used.value) continue;
      origin = fmt::format("{} in {}: {}", origin_name(given.origin), profile->name, given.source);
    }
    lines.push_back(fmt::format("{} = {} ({})", key, shown_value(used), origin));
  }
  return lines;
}

bool uses(const RunRecord& record, const std::string& key, const char* value) {
  return std::ranges::count(record.settings.at(key), SettingValue{value}) > 0;
}

std::vector<std::string> crossover_keys(const RunRecord& record) {
  std::vector<std::string> keys{"platform.receive_latency", "platform.completion_cost"};
  for (const char* layout : {"aligned", "staggered"}) {
    if (uses(record, "engine.ring_layout", layout))
      keys.push_back(fmt::format("platform.{}_probe_curve", layout));
  }
  if (uses(record, "engine.polling", "doorbell"))
    keys.emplace_back("platform.doorbell_probe_curve");
  keys.emplace_back("platform.probe_scale");
  return keys;
}

/// What a reader who quotes the first place has to know as well.
std::string qualify_first_place(const Comparison& comparison) {
  std::size_t most_led = 0;
  for (const Standing& standing : comparison.standings) {
    if (standing.place == 1) most_led = std::max(most_led, standing.cells_led);
  }
  const auto points = static_cast<std::size_t>(std::ranges::count_if(
      comparison.cells, [](const Cell& cell) { return cell.best.has_value(); }));
  std::string text = ".";
  if (2 * most_led <= points) {
    text =
        fmt::format(", but with a lead at only {} of {} points, so the choice depends on the case.",
                    most_led, points);
  }
  std::vector<std::string> others;
  for (std::size_t at = 1; at < comparison.measures.size(); ++at)
    others.push_back(comparison.measures[at].label);
  return others.empty() ? text : text + " That leaves out " + list_in_words(others) + ".";
}

/// To two digits, or as many more as keep it between the two sizes.
std::string describe_estimate(const Crossover& crossover) {
  double rounded = crossover.estimate;
  for (int digits = 2; digits < std::numeric_limits<double>::digits10; ++digits) {
    rounded = std::stod(fmt::format("{:.{}g}", crossover.estimate, digits));
    if (rounded >= crossover.before.number && rounded <= crossover.after.number) break;
  }
  if (crossover.after.is_duration())
    return Setting{.kind = SettingKind::duration}.show(std::int64_t{std::llround(rounded)});
  return fmt::format("{}", rounded);
}

}  // namespace

std::string describe_leaders_of(const RunRecord& record, const Cell& cell) {
  return list_variants(names_at(record, cell), cell.leaders);
}

std::string on_measure(const Comparison& comparison, std::size_t measure) {
  return comparison.is_on_time_alone() ? "" : " on " + comparison.measures.at(measure).label;
}

std::string label_along(const RunRecord& record, const Comparison& comparison, const Series& series,
                        std::size_t variant) {
  const VariantLabel& label = record.variants[variant];
  std::set<std::string> labels;
  for (const std::size_t at : series.cells) {
    const Cell& cell = comparison.cells[at];
    if (cell.find(variant) != nullptr) labels.insert(label.shown_at(cell.number));
  }
  return labels.size() == 1 ? *labels.begin() : label.shown();
}

std::vector<FindingGroup> findings_of(const RunRecord& record, const Comparison& comparison) {
  const bool has_rivals = record.variants.size() > 1;
  if (has_rivals && comparison.partial)
    return {{.sentences = "There is no verdict on part of a sweep.\n"}};
  std::vector<FindingGroup> groups;
  for (const Series& series : comparison.series) {
    groups.push_back({.series = &series,
                      .heading = series.label.empty() ? "" : "With " + series.label + ":\n",
                      .sentences = has_rivals ? describe_series(record, comparison, series) : ""});
  }
  if (!groups.empty() || !has_rivals) return groups;
  FindingGroup cells;
  for (const Cell& cell : comparison.cells) {
    cells.sentences += describe_cell(record, comparison, cell,
                                     describe_coordinates(record.axes, cell.coordinates));
  }
  return {cells};
}

std::string describe_standings(const RunRecord& record, const Comparison& comparison) {
  std::vector<std::string> first;
  std::string failures;
  for (const Standing& standing : comparison.standings) {
    const std::string name = record.variants[standing.variant].shown();
    if (standing.place == 1 && standing.cells_counted > 0) {
      first.push_back(fmt::format("{} (at worst {:.1f}% behind the best)", name,
                                  100 * standing.worst_distance));
    }
    if (standing.cells_failed > 0) {
      failures += fmt::format(" {} fails at {} of {} points.", name, standing.cells_failed,
                              standing.cells_failed + standing.cells_counted);
    }
  }
  const auto has_blind_run = [](const Cell& cell) {
    return std::ranges::any_of(cell.entries, &Entry::is_blind);
  };
  if (first.empty() || (first.size() > 1 && std::ranges::any_of(comparison.cells, has_blind_run)))
    return "";
  return fmt::format("Overall{}, {} first place{}{}\n", on_measure(comparison, 0),
                     list_in_words(first) + (first.size() == 1 ? " takes" : " share"),
                     qualify_first_place(comparison), failures);
}

std::string describe_place(const Crossover& lowest, const Crossover& highest,
                           const std::string& axis) {
  std::string sizes = fmt::format("between {}{} and {}", axis.empty() ? "" : axis + "=",
                                  lowest.before.text, highest.after.text);
  // Nothing lies between one core and two.
  const double from = lowest.before.number.value_or(0);
  if (!highest.after.is_duration() && from == std::round(from) && highest.after.number == from + 1)
    return sizes;
  const std::string least = describe_estimate(lowest);
  const std::string most = describe_estimate(highest);
  return fmt::format("{} ({} by interpolation)", sizes,
                     least == most ? least : least + " to " + most);
}

std::string describe_place(const Crossover& crossover, const std::string& axis) {
  return describe_place(crossover, crossover, axis);
}

std::vector<std::string> crossover_costs(const RunRecord& record, const Comparison& comparison) {
  const bool crosses = std::any_of(comparison.series.begin(), comparison.series.end(),
                                   [](const Series& series) { return !series.crossovers.empty(); });
  if (!crosses || !comparison.measures.front().is_time() || !record.backend->capabilities.simulates)
    return {};
  const std::string& axis = record.axes[*comparison.scale_axis];
  if (axis != "ranks" && axis != "engine.idle_rings") return {};
  if (comparison.partial || !uses(record, "engine.fast_path", "off")) return {};
  std::vector<std::string> lines;
  for (const std::string& key : crossover_keys(record)) {
    for (std::string& line : describe_cost(record, key)) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace pollab
