#include "pollab/experiments/results/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

/// With any swept key that it sets, as in "small (held at ranks=2)".
std::string describe_variant(const RunRecord& record, std::size_t variant) {
  std::vector<std::string> held;
  for (const std::string& axis : record.axes) {
    if (const Assignment* own = variants_own(record, variant, axis))
      held.push_back(axis + "=" + plain_text(own->values.front()));
  }
  const std::string name = record.variants[variant].shown();
  return held.empty() ? name : fmt::format("{} (held at {})", name, fmt::join(held, ", "));
}

std::string describe_leaders(const RunRecord& record, const std::vector<std::size_t>& leaders,
                             bool alone) {
  if (leaders.empty()) return "no variant can win.";
  if (alone) return "only " + describe_variants(record, leaders) + " ran.";
  return describe_variants(record, leaders) +
         (leaders.size() == 1 ? " is fastest." : " lead, with no clear difference.");
}

std::string describe_lead(const RunRecord& record, const Lead& lead, const std::string& axis) {
  const std::string stretch =
      lead.from.text == lead.to.text
          ? fmt::format("At {}={}", axis, lead.from.text)
          : fmt::format("From {}={} to {}", axis, lead.from.text, lead.to.text);
  const std::string sentence =
      fmt::format("{}, {}", stretch, describe_leaders(record, lead.variants, lead.alone));
  if (lead.close_behind.empty()) return sentence;
  return fmt::format("{} Within {:g}%: {}.", sentence, 100 * close_margin,
                     describe_variants(record, lead.close_behind));
}

/// To two digits, or as many more as keep it between the two sizes.
std::string describe_estimate(const Crossover& crossover) {
  double rounded = crossover.estimate;
  for (int digits = 2; digits < std::numeric_limits<double>::digits10; ++digits) {
    rounded = std::stod(fmt::format("{:.{}g}", crossover.estimate, digits));
    if (rounded >= crossover.before.number && rounded <= crossover.after.number) break;
  }
  const bool is_duration = crossover.after.text.find(' ') != std::string::npos;
  if (is_duration)
    return Setting{.kind = SettingKind::duration}.show(std::int64_t{std::llround(rounded)});
  return fmt::format("{}", rounded);
}

std::string describe_series(const RunRecord& record, const Series& series,
                            const std::string& axis) {
  std::string lines;
  for (const Lead& lead : series.leads) lines += describe_lead(record, lead, axis) + '\n';
  for (const Crossover& crossover : series.crossovers) {
    lines += fmt::format("Crossover: {} {} {} {}.\n", describe_variant(record, crossover.variant),
                         crossover.starts_faster ? "falls behind" : "overtakes",
                         describe_variant(record, 0), describe_place(crossover, axis));
  }
  return lines;
}

std::string describe_cell(const RunRecord& record, const Cell& cell) {
  const std::string place = describe_coordinates(record.axes, cell.coordinates);
  return (place.empty() ? "Verdict: " : "At " + place + ", ") +
         describe_leaders(record, cell.leaders, cell.entries.size() == 1);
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

}  // namespace

std::string describe_variants(const RunRecord& record, const std::vector<std::size_t>& variants) {
  std::string text;
  for (std::size_t at = 0; at < variants.size(); ++at) {
    if (at > 0) text += at + 1 == variants.size() ? " and " : ", ";
    text += describe_variant(record, variants[at]);
  }
  return text;
}

std::vector<FindingGroup> findings_of(const RunRecord& record, const Comparison& comparison) {
  const bool has_rivals = record.variants.size() > 1;
  if (has_rivals && comparison.partial)
    return {{.sentences = "There is no verdict on part of a sweep.\n"}};
  std::vector<FindingGroup> groups;
  for (const Series& series : comparison.series) {
    const std::string& axis = record.axes[*comparison.scale_axis];
    groups.push_back({.series = &series,
                      .heading = series.label.empty() ? "" : "With " + series.label + ":\n",
                      .sentences = has_rivals ? describe_series(record, series, axis) : ""});
  }
  if (!groups.empty() || !has_rivals) return groups;
  FindingGroup cells;
  for (const Cell& cell : comparison.cells) cells.sentences += describe_cell(record, cell) + '\n';
  return {cells};
}

std::string describe_place(const Crossover& crossover, const std::string& axis) {
  return fmt::format("between {}{} and {} ({} by interpolation)", axis.empty() ? "" : axis + "=",
                     crossover.before.text, crossover.after.text, describe_estimate(crossover));
}

std::vector<std::string> crossover_costs(const RunRecord& record, const Comparison& comparison) {
  const bool crosses = std::any_of(comparison.series.begin(), comparison.series.end(),
                                   [](const Series& series) { return !series.crossovers.empty(); });
  if (!crosses || !record.backend->capabilities.simulates) return {};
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
