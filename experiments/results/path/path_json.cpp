#include "pollab/experiments/results/path/path_json.hpp"

#include <cmath>
#include <utility>

#include "pollab/experiments/scenario/plan.hpp"

namespace pollab {
namespace {

PathTimes read_path_times(const JsonMember& json) {
  PathTimes times;
  const JsonMember parts = json.at("parts");
  for (const PathPartName& name : path_part_names()) {
    const JsonMember part = parts.at(std::string{name.key});
    part.expect(part.real() >= 0, "a number that is not negative");
    times[name.part] = part.real();
  }
  return times;
}

CriticalPath read_critical_path(const JsonMember& json, double time_us) {
  const auto read_phase = [](const JsonMember& phase) {
    return PhaseTimes{phase.at("name").text(), read_path_times(phase)};
  };
  const JsonMember slowest = json.at("slowest_rank");
  CriticalPath path{.parts = read_path_times(json),
                    .phases = json.at("phases").each(read_phase),
                    .slowest_rank = slowest.at("rank").count<Rank>(0, max_ranks - 1),
                    .slowest_rank_parts = read_path_times(slowest)};
  constexpr double rounding = 1e-6;
  if (std::abs(path.parts.total_us() - time_us) > rounding * time_us)
    json.fail("its parts do not add up to the run's time_us");
  return path;
}

// There may be thousands of cells, so they do without names.
Json write_traffic(const TrafficMap& map) {
  const auto write_cell = [](const TrafficCell& cell) {
    return Json::array({cell.from, cell.to, cell.messages, cell.bytes});
  };
  return {{"ranks_per_block", map.ranks_per_block}, {"cells", write_each(map.cells, write_cell)}};
}

TrafficCell read_traffic_cell(const JsonMember& json) {
  const std::vector<JsonMember> numbers = json.elements();
  json.expect(numbers.size() == 4, "a list of from, to, messages and bytes");
  return {numbers[0].count<Rank>(0, most_traffic_blocks - 1),
          numbers[1].count<Rank>(0, most_traffic_blocks - 1), numbers[2].count(),
          numbers[3].count()};
}

}  // namespace

Json write_path_times(const PathTimes& times) {
  Json parts = Json::object();
  for (const PathPartName& name : path_part_names())
    parts[std::string{name.key}] = times[name.part];
  return {{"time_us", times.total_us()}, {"parts", std::move(parts)}};
}

Json write_critical_path(const CriticalPath& path) {
  const auto headed = [](Json heading, const PathTimes& times) {
    heading.update(write_path_times(times));
    return heading;
  };
  Json json = write_path_times(path.parts);
  json["phases"] = write_each(path.phases, [&](const PhaseTimes& phase) {
    return headed({{"name", phase.name}}, phase.parts);
  });
  json["slowest_rank"] = headed({{"rank", path.slowest_rank}}, path.slowest_rank_parts);
  return json;
}

void write_path_and_traffic(const Measurement& measurement, Json& json) {
  if (measurement.critical_path)
    json["critical_path"] = write_critical_path(*measurement.critical_path);
  if (!measurement.traffic.cells.empty()) json["traffic"] = write_traffic(measurement.traffic);
}

void read_path_and_traffic(const JsonMember& json, Measurement& measurement) {
  if (const std::optional<JsonMember> path = json.find("critical_path"))
    measurement.critical_path = read_critical_path(*path, measurement.time_us);
  if (const std::optional<JsonMember> map = json.find("traffic")) {
    measurement.traffic = {map->at("ranks_per_block").count<Rank>(1, max_ranks),
                           map->at("cells").each(read_traffic_cell)};
  }
}

}  // namespace pollab
