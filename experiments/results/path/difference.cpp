#include "pollab/experiments/results/path/difference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace pollab {
namespace {

/// A second part is worth naming from this share of the difference.
constexpr double notable_share = 0.15;

/// Three digits, or all before the point.
std::string amount_of(double time_us) {
  const double size = std::abs(time_us);
  return fmt::format("{:.{}f} us", size, size < 1 ? 3 : size < 10 ? 2 : size < 100 ? 1 : 0);
}

std::string_view phrase_of(PathPart part) {
  return path_part_names()[static_cast<std::size_t>(part)].phrase;
}

/// The phase that has most of the part's difference, if there are several to choose from.
std::optional<std::string> main_phase(const CriticalPath& own, const CriticalPath& other,
                                      PathPart part, double difference_us) {
  if (own.phases.size() < 2 && other.phases.size() < 2) return std::nullopt;
  std::map<std::string, double> shares;
  for (const PhaseTimes& phase : own.phases)
    shares[phase.name] += phase.parts[part] / difference_us;
  for (const PhaseTimes& phase : other.phases)
    shares[phase.name] -= phase.parts[part] / difference_us;
  const auto most =
      std::ranges::max_element(shares, {}, [](const auto& one) { return one.second; });
  return most->second > 0.5 && !most->first.empty() ? std::optional{most->first} : std::nullopt;
}

std::string describe_parts(const RunRecord& record, const CriticalPath& own,
                           const CriticalPath& other, PathDifference& difference) {
  PathTimes changes = own.parts;
  changes.add(other.parts, -1);
  const auto share_of = [&](PathPart part) { return changes[part] / difference.time_us; };
  std::vector<PathPart> parts;
  for (const PathPartName& name : path_part_names()) parts.push_back(name.part);
  std::ranges::stable_sort(parts, std::greater{}, share_of);
  difference.part = parts[0];
  difference.part_us = changes[parts[0]];

  const auto clause = [&](PathPart part) {
    return fmt::format("{} {} on {}", amount_of(changes[part]), changes[part] > 0 ? "more" : "less",
                       phrase_of(part));
  };
  std::string text = "it spends " + clause(parts[0]);
  if (const auto phase = main_phase(own, other, parts[0], difference.part_us))
    text += fmt::format(" (mostly in the {} \"{}\")", word_for_phase(record), shown_phase(*phase));
  if (share_of(parts[1]) >= notable_share) text += ", and " + clause(parts[1]);
  if (share_of(parts.back()) <= -notable_share) text += ", though " + clause(parts.back());
  return text;
}

}  // namespace

std::optional<PathDifference> path_difference(const RunRecord& record, const NamedEntry& own,
                                              const NamedEntry& other, double tolerance) {
  if (!has_path(own.entry) || !has_path(other.entry)) return std::nullopt;
  const Measurement& mean = own.entry.mean;
  const Measurement& others = other.entry.mean;
  PathDifference difference{.time_us = mean.time_us - others.time_us};
  const std::string amount = amount_of(difference.time_us);
  const std::optional<Ratio> ratio = paired_ratio(own.entry.timings, other.entry.timings);
  if (std::abs(difference.time_us) <= tolerance * std::min(mean.time_us, others.time_us)) {
    difference.sentence = fmt::format("{} ties with {} on time.", own.name, other.name);
  } else if (ratio && !ratio->clear) {
    difference.sentence =
        fmt::format("{} and {} differ by {}, which may be chance.", own.name, other.name, amount);
  } else {
    const std::string parts =
        describe_parts(record, *mean.critical_path, *others.critical_path, difference);
    difference.sentence =
        fmt::format("{} takes {} {} than {}: {}.", own.name, amount,
                    difference.time_us > 0 ? "longer" : "less", other.name, parts);
  }
  return difference;
}

std::optional<PathDifference> path_difference(const RunRecord& record, const Comparison& comparison,
                                              const Cell& cell, const Entry& entry) {
  const Entry* first = cell.find(0);
  if (first == nullptr || entry.variant == 0 || entry.twin == std::size_t{0}) return std::nullopt;
  return path_difference(record, {record.variants[entry.variant].shown_at(cell.number), entry},
                         {record.variants[0].shown_at(cell.number), *first}, comparison.tolerance);
}

std::string shown_phase(const std::string& name) {
  std::string shown = name.empty() ? "(none)" : name;
  constexpr unsigned char del = 0x7f;
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' ' || byte == del; }, ' ');
  return shown;
}

std::string_view word_for_phase(const RunRecord& record) {
  const std::vector<SettingValue>& patterns = record.settings.at("workload.pattern");
  return std::ranges::count(patterns, SettingValue{"steps"}) > 0 ? "step" : "phase";
}

}  // namespace pollab
