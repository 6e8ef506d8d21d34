#include "pollab/tools/calibrate/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/json_member.hpp"
#include "pollab/tools/calibrate/parameters.hpp"

namespace pollab::calibration {

// These are used for writing. Reading checks each member.
NLOHMANN_JSON_SERIALIZE_ENUM(Benchmark, {{Benchmark::alltoall, "alltoall"},
                                         {Benchmark::latency, "latency"},
                                         {Benchmark::bandwidth, "bandwidth"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, ranks_per_node, rings, idle_rings, doorbells, blocking)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation, series, benchmark, setup, bytes, measured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProbeReading, members, warm_ns, after_computation_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColdReading, touched_bytes, call_ns, probe_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Readings, machine, pollers, empty_pass_ns, system_call_ns,
                                   copy_gb_s, reduce_gb_s, probe_curves, observations)

namespace {

constexpr int readings_version = 2;
constexpr double ps_per_ns = 1000;
/// The fit simulates each one many times over.
constexpr std::size_t max_observations = 1000;

ProbeCurve curve_from(const std::vector<ProbeReading>& points, CacheState state) {
  ProbeCurve curve{.points = {}};
  for (const ProbeReading& point : points) {
    curve.points.push_back(
        {static_cast<double>(point.members),
         four_digits(state == CacheState::warm ? point.warm_ns : point.after_computation_ns)});
  }
  return ProbeCurve::parse(curve.text());
}

ProbeCurve cold_curve_from(const std::vector<ColdReading>& readings, double ColdReading::*cost_ns) {
  // Less than this fits the smallest of caches beside the engine.
  constexpr double harmless_kib = 32;
  // A curve may hold no more, and only a machine that was busy with other work shows more.
  constexpr double dearest_ns = 1e5;
  ProbeCurve curve{.points = {{harmless_kib, 0}}};
  for (const ColdReading& reading : readings) {
    const auto kib = static_cast<double>(reading.touched_bytes >> 10);
    if (kib <= curve.points.back().members) continue;
    curve.points.push_back({kib, four_digits(std::min(reading.*cost_ns, dearest_ns))});
  }
  return curve;
}

/// What the simulator charges for a pass like the one that was timed.
std::vector<std::string> costs_of_empty_pass(const Readings& readings) {
  const bool has_adapter = std::ranges::any_of(
      readings.observations, [](const Observation& seen) { return !seen.setup.one_node(); });
  std::vector<std::string> names{"pass_cost"};
  if (has_adapter) names.emplace_back("completion_poll_cost");
  if (!has_adapter || readings.pollers > 1) names.emplace_back("shm_poll_cost");
  return names;
}

double read_above_zero(const JsonMember& json) {
  json.expect(json.real() > 0, "a number above zero");
  return json.real();
}

std::vector<ProbeReading> read_probe_curve(const JsonMember& json) {
  std::vector<ProbeReading> points = json.each([](const JsonMember& point) {
    return ProbeReading{point.at("members").count<std::uint32_t>(), point.at("warm_ns").real(),
                        point.at("after_computation_ns").real()};
  });
  try {
    curve_from(points, CacheState::warm);
    curve_from(points, CacheState::after_computation);
  } catch (const InputError& error) {
    json.fail(error.what());
  }
  return points;
}

Observation read_observation(const JsonMember& json) {
  const JsonMember setup = json.at("setup");
  // A setup may name only what differs from the usual one, and version 1 knew no doorbells.
  const auto has = [&](const char* name) {
    const std::optional<JsonMember> member = setup.find(name);
    return member && member->flag();
  };
  const std::optional<JsonMember> per_node = setup.find("ranks_per_node");
  const std::optional<JsonMember> idle_rings = setup.find("idle_rings");
  const bool is_latency = json.at("benchmark").one_of({"latency", "bandwidth"}) == 0;
  return {.series = json.at("series").text(),
          .benchmark = is_latency ? Benchmark::latency : Benchmark::bandwidth,
          .setup = {.ranks_per_node = per_node ? per_node->count<Rank>(1, 2) : 1,
                    .rings = has("rings"),
                    .idle_rings = idle_rings ? idle_rings->count<std::uint32_t>(0, 1 << 16) : 0,
                    .doorbells = has("doorbells"),
                    .blocking = has("blocking"),
                    .checksums = has("checksums")},
          .bytes = json.at("bytes").count(0, 1 << 20),
          .measured = read_above_zero(json.at("measured"))};
}

ColdReading read_cold_reading(const JsonMember& json) {
  const auto read_cost = [&](const char* name) {
    json.at(name).expect(json.at(name).real() >= 0, "a number from zero up");
    return json.at(name).real();
  };
  return {.touched_bytes = json.at("touched_bytes").count(0, std::uint64_t{1} << 40),
          .call_ns = read_cost("call_ns"),
          .probe_ns = read_cost("probe_ns")};
}

Readings read_readings(const JsonMember& json) {
  Readings readings{.machine = json.at("machine").text(),
                    .pollers = json.at("pollers").count<Rank>(),
                    .empty_pass_ns = read_above_zero(json.at("empty_pass_ns")),
                    .system_call_ns = read_above_zero(json.at("system_call_ns")),
                    .copy_gb_s = read_above_zero(json.at("copy_gb_s")),
                    .reduce_gb_s = read_above_zero(json.at("reduce_gb_s")),
                    .observations = json.at("observations").each(read_observation)};
  if (readings.observations.empty() || readings.observations.size() > max_observations)
    json.at("observations").fail(fmt::format("there must be 1 to {}", max_observations));
  if (const std::optional<JsonMember> block = json.find("block_ns"); block && block->real() != 0)
    readings.block_ns = read_above_zero(*block);
  if (const auto block = json.find("basic_block_ns"); block && block->real() != 0)
    readings.basic_block_ns = read_above_zero(*block);
  if (const std::optional<JsonMember> cold = json.find("cold_costs")) {
    readings.touch_gb_s = read_above_zero(json.at("touch_gb_s"));
    readings.cold_costs = cold->each(read_cold_reading);
  }
  for (const auto& [name, curve] : json.at("probe_curves").members()) {
    if (name != "aligned_probe_curve" && name != "staggered_probe_curve" &&
        name != "doorbell_probe_curve") {
      curve.fail("there is no such curve");
    }
    readings.probe_curves[name] = read_probe_curve(curve);
  }
  return readings;
}

}  // namespace

std::string format_readings(const Readings& readings) {
  nlohmann::json file = readings;
  file["block_ns"] = readings.block_ns;
  file["basic_block_ns"] = readings.basic_block_ns;
  if (!readings.cold_costs.empty()) {
    file["touch_gb_s"] = readings.touch_gb_s;
    file["cold_costs"] = readings.cold_costs;
  }
  file["rounds"] = readings.rounds;
  file["version"] = readings_version;
  return file.dump(1) + "\n";
}

Readings parse_readings(std::string_view text, const std::string& path) {
  try {
    const JsonMember json = JsonMember::parse(text);
    if (const int version = json.at("version").count<int>(1); version > readings_version) {
      throw InputError(fmt::format("its version is {}, and this pollab reads 1 to {}", version,
                                   readings_version));
    }
    return read_readings(json);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; give a file that `pollab calibrate --backend` saved",
                                 path, error.what()));
  }
}

Table probe_table(const Readings& readings) {
  Table table;
  if (readings.probe_curves.empty()) return table;
  for (const ProbeReading& point : readings.probe_curves.begin()->second) {
    Line& line = table.emplace_back(Line{count_field("members", point.members)});
    for (const auto& [name, points] : readings.probe_curves) {
      const std::string layout = name.substr(0, name.find('_'));
      line.push_back(
          real_field(layout, curve_from(points, CacheState::warm).probe_ns(point.members), 2));
      line.push_back(
          real_field(layout + "_after_computation",
                     curve_from(points, CacheState::after_computation).probe_ns(point.members), 2));
    }
  }
  return table;
}

std::vector<std::string> apply_readings(const Readings& readings, CacheState state,
                                        Profile& profile) {
  std::vector<std::string> names;
  const auto record = [&](const std::string& name, std::string_view method) {
    set_origin(profile, name, Origin::measured, fmt::format("{}: {}", readings.machine, method));
    names.push_back(name);
  };
  const auto set = [&](const std::string& name, double value, std::string_view method) {
    set_magnitude(profile, name, value);
    record(name, method);
  };

  const std::vector<std::string> shares = costs_of_empty_pass(readings);
  for (const std::string& name : shares) {
    set_magnitude(profile, name,
                  readings.empty_pass_ns * ps_per_ns / static_cast<double>(shares.size()));
    set_origin(profile, name, Origin::assumed,
               fmt::format("{}: an even share of a measured pass over no rings", readings.machine));
    names.push_back(name);
  }
  for (const char* name : {"library_cost", "match_entry_cost", "peer_change_cost"}) {
    set_magnitude(profile, name, 0);
    set_origin(profile, name, Origin::assumed,
               "the engine was timed alone, with no library above it");
    names.emplace_back(name);
  }
  set("system_call_cost", readings.system_call_ns * ps_per_ns, "a yield on an idle core");
  if (readings.block_ns > 0)
    set("block_cost", readings.block_ns * ps_per_ns, "the engine's packing of 8-byte blocks");
  if (readings.basic_block_ns > 0) {
    set("basic_block_cost", readings.basic_block_ns * ps_per_ns,
        "a sample of a library's polling, with warm caches");
  }
  set("copy_bandwidth", readings.copy_gb_s, "copies of 16 KiB through a 4 MiB pool");
  set("reduce_bandwidth", readings.reduce_gb_s, "sums of 64-bit words");
  for (const auto& [name, points] : readings.probe_curves) {
    parameter_named(profile, name).value = curve_from(points, state).text();
    record(name, fmt::format("{} ranks polling at once, {}", readings.pollers,
                             state == CacheState::warm ? "warm" : "after computation"));
  }
  if (!readings.cold_costs.empty()) {
    set("touch_bandwidth", readings.touch_gb_s, "a write to each line of 96 MiB");
    for (const auto& [name, cost_ns] : {std::pair{"cold_call_curve", &ColdReading::call_ns},
                                        std::pair{"cold_probe_curve", &ColdReading::probe_ns}}) {
      parameter_named(profile, name).value = cold_curve_from(readings.cold_costs, cost_ns).text();
      record(name, fmt::format("a receive after {} ranks have computed at once", readings.pollers));
    }
  }
  if (state == CacheState::after_computation) {
    parameter_named(profile, "cold_probe_curve").value = ProbeCurve{}.text();
    set_origin(profile, "cold_probe_curve", Origin::assumed,
               "nothing more, since the probe curves are already those after computation");
  }
  set("probe_scale", 1, "the curves are this machine's own");
  return names;
}

}  // namespace pollab::calibration
