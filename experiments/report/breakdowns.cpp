#include "pollab/experiments/report/breakdowns.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/path/difference.hpp"
#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/experiments/workloads/step_names.hpp"
#include "pollab/job/critical_path.hpp"

namespace pollab {
namespace {

Json part_json(std::string_view name, double amount) {
  return Json::array({name, amount});
}

Json path_parts_json(const PathTimes& times) {
  Json parts;
  for (const PathPartName& name : path_part_names())
    parts.push_back(part_json(name.label, times[name.part]));
  return parts;
}

}  // namespace

Json split_json(const ReportedEntry& reported) {
  const Measurement& mean = reported.entry.mean;
  if (time_split_is_rough(reported.record.backend, mean)) {
    return "a real run samples what its ranks do, and this one had less than 100 ms of "
           "rank_time_us. Raise workload.iterations.";
  }
  const auto is_counted = [&](const SplitPart& part) {
    return mean.counters.*part.picoseconds > 0;
  };
  if (mean.rank_time_ps == 0 || std::ranges::none_of(split_parts, is_counted))
    return "the run did not count what its ranks did with their time.";
  Json parts;
  for (const SplitPart& part : split_parts) {
    const double share = static_cast<double>(mean.counters.*part.picoseconds) /
                         static_cast<double>(mean.rank_time_ps);
    // A device cannot tell a library's polling from its matching and copying.
    const bool is_library = mean.seen_from_device && part.picoseconds == &Counters::polling_ps;
    parts.push_back(part_json(is_library ? "in the library" : part.label, 100 * share));
  }
  return parts;
}

Json pinned_json(const ReportedEntry& reported) {
  const Footprint& footprint = reported.entry.mean.footprint;
  if (footprint.pinned_bytes == 0) return "the run pinned nothing.";
  if (footprint.unexplained_bytes() == footprint.pinned_bytes)
    return "the results hold only the sum, which is the measure pinned_mib_per_rank.";
  Json parts;
  for (const PinnedPart& part : pinned_parts())
    parts.push_back(part_json(part.label, mebibytes(footprint.*part.member)));
  parts.push_back(part_json("other", mebibytes(footprint.unexplained_bytes())));
  return parts;
}

Json steps_json(const ReportedEntry& reported) {
  const std::map<std::string, double>& columns = reported.entry.mean.extras;
  Json parts;
  for (const std::string& step : step_names(reported.record.scenario)) {
    const auto mean = columns.find(mean_column_of_step(step));
    if (mean != columns.end()) parts.push_back(part_json(step, mean->second));
  }
  return parts;
}

Json path_scopes_json(const ReportedEntry& reported, const Comparison& comparison) {
  if (reported.record.backend != reference_simulator())
    return "only the backend sim records one. Run the scenario there, with --explain.";
  const std::optional<CriticalPath>& path = reported.entry.mean.critical_path;
  if (!path) return "the run did not record it. Run the scenario again with --explain.";
  const std::optional<PathDifference> difference =
      path_difference(reported.record, comparison, reported.cell, reported.entry);
  return {{"whole", path_parts_json(path->parts)},
          {"difference", difference ? difference->sentence : ""},
          {"slowest_rank", path->slowest_rank},
          {"slowest", path_parts_json(path->slowest_rank_parts)},
          {"phases", write_each(path->phases, [](const PhaseTimes& phase) {
             return Json{{"name", phase.name}, {"parts", path_parts_json(phase.parts)}};
           })}};
}

Json TrafficMaps::add(const ReportedEntry& reported) {
  const Measurement& mean = reported.entry.mean;
  const TrafficMap& traffic = mean.traffic;
  if (traffic.cells.empty()) {
    if (mean.seen_from_device) return "a device sees packets, and not messages.";
    return mean.counters.messages > 0
               ? "the results were saved without a map. Run the scenario again."
               : "the run counted no message in its timed region.";
  }
  Json map = {{"ranks", reported.entry.ranks},
              {"ranks_per_block", traffic.ranks_per_block},
              {"cells", write_each(traffic.cells, [](const TrafficCell& cell) {
                 return Json::array({cell.from, cell.to, cell.messages, cell.bytes});
               })}};
  return positions_.try_emplace(std::move(map), positions_.size()).first->second;
}

Json TrafficMaps::json() const {
  Json maps = Json::array();
  for (const auto& [map, position] : positions_) maps[position] = map;
  return maps;
}

}  // namespace pollab
