#include "pollab/experiments/results/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

/// How many times its calibrated size a run must be, to count as far outside it.
constexpr double far_factor = 4;

std::string describe_leaders(const RunRecord& record, const std::vector<std::size_t>& leaders) {
  if (leaders.empty()) return "no variant can win.";
  return describe_variants(record, leaders) +
         (leaders.size() == 1 ? " is fastest." : " lead, with no clear difference.");
}

std::string describe_lead(const RunRecord& record, const Lead& lead, const std::string& axis) {
  const std::string stretch =
      lead.from.text == lead.to.text
          ? fmt::format("At {}={}", axis, lead.from.text)
          : fmt::format("From {}={} to {}", axis, lead.from.text, lead.to.text);
  const std::string sentence =
      fmt::format("{}, {}", stretch, describe_leaders(record, lead.variants));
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
    lines += fmt::format("Crossover: {} {} {} {}.\n", record.variants[crossover.variant].shown(),
                         crossover.starts_faster ? "falls behind" : "overtakes",
                         record.variants.front().shown(), describe_place(crossover, axis));
  }
  return lines;
}

std::string describe_cell(const RunRecord& record, const Cell& cell) {
  const std::string place = describe_coordinates(record.axes, cell.coordinates);
  return (place.empty() ? "Verdict: " : "At " + place + ", ") +
         describe_leaders(record, cell.leaders);
}

/// The profiles that some point really uses.
std::vector<const Profile*> profiles_in_use(const RunRecord& record) {
  std::vector<const Profile*> profiles;
  if (record.backend != Backend::sim) return profiles;
  for (const SettingValue& name : record.settings.at("platform.profile")) {
    profiles.push_back(&record.scenario.recorded_profiles.at(plain_text_of(name)));
  }
  return profiles;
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

double largest_value(const RunRecord& record, const std::string& key) {
  const std::vector<SettingValue>& values = record.settings.at(key);
  return number_of(*std::max_element(values.begin(), values.end())).value_or(0);
}

std::vector<std::string> calibration_notices(const RunRecord& record) {
  std::vector<std::string> lines;
  for (const Profile* profile : profiles_in_use(record)) {
    const auto check = [&](const std::string& key, std::int64_t calibrated) {
      const double largest = largest_value(record, key);
      if (calibrated == 0 || largest <= far_factor * static_cast<double>(calibrated)) return;
      lines.push_back(
          fmt::format("{}={} is far outside the calibrated range of the profile {}, which ends at "
                      "{}: the model is extrapolating there.",
                      key, largest, profile->name, calibrated));
    };
    check("ranks", profile->calibrated_ranks);
    check("workload.bytes", profile->calibrated_bytes);
  }
  return lines;
}

std::vector<std::string> held_axis_notices(const RunRecord& record) {
  std::vector<std::string> lines;
  for (const Variant& variant : record.scenario.variants) {
    for (const Assignment& own : variant.settings) {
      if (std::ranges::count(record.axes, own.key) == 0) continue;
      lines.push_back(fmt::format("the variant {} keeps its own {}={} all along that axis.",
                                  variant.name, own.key, plain_text_of(own.values.front())));
    }
  }
  return lines;
}

bool rings_were_never_earned(const Results& results) {
  const std::vector<SettingValue>& fast_paths = results.record.settings.at("engine.fast_path");
  if (std::ranges::count(fast_paths, SettingValue{"adaptive"}) == 0) return false;
  Counters total;
  for (const Row& row : results.rows) total += row.outcome.measurement.counters;
  return total.fallback_no_ring > 0 && total.ring_messages == 0 && total.ring_probes == 0;
}

}  // namespace

std::string describe_variants(const RunRecord& record, const std::vector<std::size_t>& variants) {
  std::string text;
  for (std::size_t at = 0; at < variants.size(); ++at) {
    if (at > 0) text += at + 1 == variants.size() ? " and " : ", ";
    text += record.variants[variants[at]].shown();
  }
  return text;
}

std::vector<FindingGroup> findings_of(const RunRecord& record, const Comparison& comparison) {
  const bool has_rivals = record.variants.size() > 1;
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
  if (!crosses || record.backend != Backend::sim) return {};
  const std::string& axis = record.axes[*comparison.scale_axis];
  if (axis != "ranks" && axis != "engine.idle_rings") return {};
  std::vector<std::string> lines;
  for (const std::string& key : crossover_keys()) {
    for (std::string& line : describe_cost(record, key)) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<std::string> notices_of_unused_device(const Results& results) {
  const auto is_on_one_node = [](const Row& row) {
    return row.ranks > 1 && row.outcome.ranks_per_node >= row.ranks;
  };
  if (results.record.backend != Backend::verbs ||
      std::ranges::none_of(results.rows, is_on_one_node))
    return {};
  return {
      "a run had all its ranks on one node, so it measured shared memory; "
      "platform.ranks_per_node = 1 uses the device."};
}

std::vector<std::string> notices_about(const Results& results) {
  std::vector<std::string> lines = notices_of_unused_device(results);
  std::ranges::move(calibration_notices(results.record), std::back_inserter(lines));
  std::ranges::move(held_axis_notices(results.record), std::back_inserter(lines));
  if (rings_were_never_earned(results)) {
    lines.emplace_back(
        "no peer sent the engine.ring_threshold packets that earn a ring, so no ring was polled; "
        "set engine.fast_path=always, or raise workload.warmup.");
  }
  return lines;
}

}  // namespace pollab
