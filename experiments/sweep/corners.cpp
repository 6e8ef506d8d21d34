#include "pollab/experiments/sweep/corners.hpp"

#include <algorithm>
#include <set>

#include "pollab/experiments/results/row_settings.hpp"

namespace pollab {
namespace {

/// A count that grows with how much a run pays for the parameter.
std::uint64_t exposure_to(std::string_view key, const Measurement& run) {
  const Counters& counted = run.counters;
  if (key == "platform.receive_latency") return counted.send_recv_messages;
  if (key == "platform.immediate_latency") return counted.ring_messages;
  if (key == "platform.probe_scale") return counted.ring_probes;
  if (key == "platform.match_entry_cost") return counted.unexpected_messages;
  if (key == "platform.connection_cost" || key.starts_with("platform.queue_pair_"))
    return run.footprint.queue_pairs;
  if (key.ends_with("_bandwidth") || key.ends_with("_slowdown")) return counted.copying_ps;
  return counted.messages + counted.control_messages + counted.flow_control_messages;
}

/// A slowdown is a ratio to a bandwidth, and a node with more of one has more of the other. So the
/// two move together, or a corner would be a node unlike any that was measured.
bool maximum_is_cheap(std::string_view key) {
  return key.ends_with("_bandwidth") || key.ends_with("_slowdown") ||
         key == "platform.queue_pair_cache";
}

/// Each point and rival has the same say, whatever its size.
bool rivals_pay_more(std::string_view key, const Comparison& comparison) {
  double balance = 0;
  for (const Cell& cell : comparison.cells) {
    const Entry* baseline = cell.find(0);
    if (baseline == nullptr || !baseline->can_win()) continue;
    const auto own = static_cast<double>(exposure_to(key, baseline->mean));
    for (const Entry& rival : cell.entries) {
      const auto theirs = static_cast<double>(exposure_to(key, rival.mean));
      if (rival.can_win() && theirs != own) balance += (theirs - own) / (theirs + own);
    }
  }
  return balance > 0;
}

/// A run that failed, or that has no rival, cannot change a verdict by taking another time.
std::vector<std::size_t> contested_rows(const Results& results) {
  std::set<std::size_t> cells;
  for (const Cell& cell : compare(results).cells) {
    if (!cell.is_moot() && std::ranges::count_if(cell.entries, &Entry::can_win) > 1)
      cells.insert(cell.number);
  }
  std::vector<std::size_t> rows;
  for (std::size_t at = 0; at < results.rows.size(); ++at) {
    const Row& row = results.rows[at];
    if (cells.contains(row.run.cell) && row.outcome.status == JobStatus::ok) rows.push_back(at);
  }
  return rows;
}

}  // namespace

Corners choose_corners(const RunRecord& record, const Comparison& comparison) {
  Corners corners;
  for (const SettingValue& written : record.settings.at("platform.profile")) {
    const std::string name = plain_text(written);
    for (const ProfileParameter& parameter :
         record.scenario.recorded_profiles.at(name).parameters) {
      const std::string& key = parameter.key;
      if (!parameter.range || parameter.range->minimum == parameter.range->maximum) continue;
      if (is_set_anywhere(record.scenario, key)) {
        if (std::ranges::count(corners.held, key) == 0) corners.held.push_back(key);
        continue;
      }
      std::array ends{parameter.range->maximum, parameter.range->minimum};
      if (maximum_is_cheap(key) != rivals_pay_more(key, comparison)) std::swap(ends[0], ends[1]);
      corners.varied.push_back({name, parameter, ends});
    }
  }
  return corners;
}

void move_to_corner(Point& point, const Corners& corners, std::size_t corner) {
  SettingList settings;
  declare_settings(settings, point.platform.hardware);
  for (const VariedParameter& varied : corners.varied) {
    if (varied.profile == point.platform.profile)
      settings.find(varied.parameter.key)->store(varied.ends.at(corner));
  }
}

void run_corners(Corners& corners, const Plan& plan, const Results& original,
                 const Resources& resources,
                 const std::function<void(std::size_t, std::size_t)>& progress) {
  const std::vector<std::size_t> rows = contested_rows(original);
  const std::size_t total = corner_count * rows.size();
  std::array<Results, corner_count> results{original, original};
  std::size_t done = 0;
  // Both corners share one queue, so that no core waits for the end of the first.
  const auto row_at = [&](std::size_t position) -> Row& {
    return results.at(position % corner_count).rows[rows[position / corner_count]];
  };
  const auto point_at = [&](std::size_t position) {
    Point point = plan.point(row_at(position).run);
    move_to_corner(point, corners, position % corner_count);
    return point;
  };
  run_points(total, point_at, plan.backend(), resources,
             [&](std::size_t position, RunOutcome outcome) {
               if (outcome.status != JobStatus::ok) ++corners.failed_runs;
               row_at(position).outcome = std::move(outcome);
               progress(++done, total);
             });
  for (std::size_t corner = 0; corner < corner_count; ++corner)
    corners.comparisons.at(corner) = compare(results.at(corner));
}

}  // namespace pollab
