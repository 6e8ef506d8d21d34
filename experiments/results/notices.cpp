#include "pollab/experiments/results/notices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/experiments/results/algorithm_notices.hpp"
#include "pollab/experiments/results/cache_notices.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/hardware_notices.hpp"
#include "pollab/experiments/results/other_model.hpp"
#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/experiments/results/step_times.hpp"
#include "pollab/experiments/results/verdict/measure_notices.hpp"
#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

/// How many times its calibrated size a run must be, to count as far outside it.
constexpr double far_factor = 4;
constexpr std::int64_t like_an_empty_message_bytes = 64;

double largest_value(const RunRecord& record, const std::string& key) {
  const std::vector<SettingValue>& values = record.settings.at(key);
  return number_of(*std::max_element(values.begin(), values.end())).value_or(0);
}

std::vector<std::string> calibration_notices(const RunRecord& record) {
  std::vector<std::string> lines;
  for (const Profile* profile : profiles_in_use(record)) {
    if (profile->calibrated_ranks == 0) continue;  // Its range is not known.
    const auto check = [&](const std::string& key, std::int64_t calibrated, std::int64_t least) {
      const double largest = largest_value(record, key);
      if (largest <= far_factor * static_cast<double>(std::max(calibrated, least))) return;
      lines.push_back(
          fmt::format("{}={} is far outside the calibrated range of the profile {}, which ends at "
                      "{}: the model is extrapolating there.",
                      key, largest, profile->name, calibrated));
    };
    check("ranks", profile->calibrated_ranks, 1);
    check("workload.bytes", profile->calibrated_bytes, like_an_empty_message_bytes);
    for (const std::string& step : step_names(record.scenario)) {
      const std::string key = key_in_step(step, "workload.bytes");
      if (record.settings.contains(key))
        check(key, profile->calibrated_bytes, like_an_empty_message_bytes);
    }
  }
  return lines;
}

std::vector<std::string> held_axis_notices(const RunRecord& record) {
  std::vector<std::string> lines;
  for (const Variant& variant : record.scenario.variants) {
    for (const Assignment& own : variant.settings) {
      if (std::ranges::count(record.axes, own.key) == 0) continue;
      lines.push_back(fmt::format("the variant {} keeps its own {}={} all along that axis.",
                                  variant.name, own.key, plain_text(own.values.front())));
    }
  }
  return lines;
}

std::string pattern_of(const RunRecord& record, const Row& row) {
  const std::string key = "workload.pattern";
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    if (record.axes[axis] == key)
      return axis_text(record, row.run.variant, axis, row.coordinates[axis]);
  }
  const Assignment* own = variants_own(record, row.run.variant, key);
  return plain_text(own == nullptr ? record.settings.at(key).front() : own->values.front());
}

std::vector<std::string> unearned_ring_notices(const Results& results) {
  const std::vector<SettingValue>& fast_paths = results.record.settings.at("engine.fast_path");
  if (std::ranges::count(fast_paths, SettingValue{"adaptive"}) == 0) return {};
  Counters total;
  for (const Row& row : results.rows) total += row.outcome.measurement.counters;
  if (total.fallback_no_ring == 0 || total.ring_messages > 0 || total.ring_probes > 0) return {};
  const bool has_warm_up = !is_whole_program(pattern_of(results.record, results.rows.front()));
  return {fmt::format(
      "no peer sent the engine.ring_threshold packets that earn a ring, so no ring was polled; "
      "set engine.fast_path=always{}.",
      has_warm_up
          ? ", or workload.start=steady for the rings of a long run, or raise workload.warmup"
          : "")};
}

std::vector<std::string> late_ring_notices(const Results& results) {
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    if (row.outcome.measurement.counters.rings_opened == 0) return false;
    // Opening rings is part of what these two measure.
    const std::string pattern = pattern_of(results.record, row);
    return !runs_pattern(results.record, row, "phases") && !is_whole_program(pattern);
  });
  if (first == results.rows.end()) return {};
  return {fmt::format(
      "rings were opened inside the timed region (first in {}), so such times mix send/recv, rings "
      "and the one-off cost of opening each; raise workload.warmup, or set workload.start=steady "
      "or "
      "engine.fast_path=always.",
      describe_row(results.record, *first))};
}

std::vector<std::string> stretched_loop_notices(const Results& results) {
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    // A replay lets only those be stretched that wait.
    return row.outcome.measurement.counters.skipped_tests > 0 &&
           pattern_of(results.record, row) != "replay";
  });
  if (first == results.rows.end()) return {};
  return {fmt::format(
      "loops of tests or probes were stretched (first in {}); a loop that counts its calls, or "
      "works between them, then has a wrong time; platform.literal_tests=0 makes every call.",
      describe_row(results.record, *first))};
}

std::vector<std::string> partial_sweep_notices(const Results& results) {
  if (!results.partial()) return {};
  return {fmt::format("these are {} of the sweep's {} runs; {} for the rest.", results.rows.size(),
                      results.record.total_runs,
                      results.complete() ? "merge the shards" : "run with --resume")};
}

std::vector<std::string> workload_file_notices(const RunRecord& record) {
  std::vector<std::string> lines;
  for (const auto& [name, file] : record.scenario.recorded_workload_files) {
    for (const std::string& note : file.notes) lines.push_back(fmt::format("{}: {}.", name, note));
  }
  return lines;
}

std::vector<std::string> crowding_notices(const Results& results) {
  const auto first =
      std::ranges::find_if(results.rows, [](const Row& row) { return row.outcome.crowded; });
  if (first == results.rows.end()) return {};
  return {fmt::format(
      "ranks or their progress threads took turns on too few cores (first in {}), so such times "
      "are mostly the scheduler's; give each thread a core.",
      describe_row(results.record, *first))};
}

}  // namespace

std::vector<std::string> notices_of_platform_files(const Results& results) {
  std::vector<std::string> lines;
  for (const Row& row : results.rows) {
    for (const std::string& note : row.outcome.platform_notes) {
      if (std::ranges::count(lines, note) == 0) lines.push_back(note);
    }
  }
  return lines;
}

std::vector<std::string> notices_of_infeasibility(const Results& results) {
  std::vector<std::string> lines;
  for (const Row& row : results.rows) {
    if (row.outcome.exceeded_limit.empty() || row.run.repetition > 1) continue;
    lines.push_back(fmt::format("{} is infeasible: {}.", describe_row(results.record, row),
                                row.outcome.exceeded_limit));
  }
  return lines;
}

std::vector<std::string> notices_of_unused_device(const Results& results) {
  const auto is_on_one_node = [](const Row& row) {
    return row.ranks > 1 && row.outcome.ranks_per_node >= row.ranks;
  };
  if (!results.record.backend->capabilities.measures_device ||
      std::ranges::none_of(results.rows, is_on_one_node))
    return {};
  return {
      "a run had all its ranks on one node, so it measured shared memory; "
      "platform.ranks_per_node = 1 uses the device."};
}

std::vector<std::string> notices_of_ignored_keys(const RunRecord& record) {
  std::map<std::string, std::vector<std::string>> keys_by_place;
  for (const auto& [key, where] : record.ignored_keys) keys_by_place[where].push_back(key);
  std::vector<std::string> lines;
  for (const auto& [where, keys] : keys_by_place) {
    lines.push_back(fmt::format("{} {} no effect {}.", fmt::join(keys, ", "),
                                keys.size() == 1 ? "has" : "have", where));
  }
  for (const VariantLabel& variant : record.variants) {
    std::map<std::size_t, std::size_t> points_by_twin;
    for (const auto& [cell, twin] : variant.twins) ++points_by_twin[twin];
    for (const auto& [twin, points] : points_by_twin) {
      lines.push_back(
          fmt::format("at {} point{}, {} differs from {} only in keys that have no effect there, "
                      "so neither is judged against the other.",
                      points, points == 1 ? "" : "s", variant.name, record.variants.at(twin).name));
    }
  }
  const auto has_twins = [](const VariantLabel& variant) { return !variant.twins.empty(); };
  if (std::ranges::any_of(record.variants, has_twins) && record.settings.at("seed").size() > 1) {
    lines.emplace_back(
        "between variants, seed counts as having no effect, since it only picks one draw of the "
        "same experiment; repetitions shows how much the draws differ.");
  }
  return lines;
}

std::vector<std::string> notices_of_lone_runs(const RunRecord& record) {
  if (!varies_by_chance(record.backend, record.settings) ||
      std::ranges::count(record.settings.at("repetitions"), SettingValue{std::int64_t{1}}) == 0)
    return {};
  return {fmt::format("{} runs vary; add --set repetitions=5 to see by how much.",
                      record.backend->capabilities.simulates ? "these simulated" : "real")};
}

std::vector<std::string> notices_about(const Results& results) {
  std::vector<std::string> all;
  for (const std::vector<std::string>& some :
       {notices_of_other_model(results.record), partial_sweep_notices(results),
        notices_of_ignored_keys(results.record), notices_of_platform_files(results),
        notices_of_own_library(results), notices_of_caches(results),
        notices_of_unused_device(results), crowding_notices(results),
        notices_of_infeasibility(results), calibration_notices(results.record),
        notices_of_hardware(results), held_axis_notices(results.record),
        unearned_ring_notices(results), late_ring_notices(results), stretched_loop_notices(results),
        notices_of_algorithms(results), notices_of_steps(results),
        workload_file_notices(results.record), notices_of_measures(results)}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace pollab
