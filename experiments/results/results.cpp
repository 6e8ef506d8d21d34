#include "pollab/experiments/results/results.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pollab {

bool Results::all_ok() const {
  return std::all_of(rows.begin(), rows.end(),
                     [](const Row& row) { return row.outcome.status == JobStatus::ok; });
}

std::vector<Run> runs_of_shard(const Plan& plan, Shard shard) {
  const bool drifts = !plan.backend()->capabilities.repeats_exactly;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Run>> groups;
  for (const Run& run : plan.runs())
    groups[{run.cell, drifts ? run.repetition : run.index}].push_back(run);

  std::vector<Run> runs;
  std::size_t position = 0;
  for (const auto& entry : groups) {
    if (position++ % shard.count != shard.number - 1) continue;
    const std::vector<Run>& group = entry.second;
    const auto first = static_cast<std::ptrdiff_t>((group.front().repetition - 1) % group.size());
    std::rotate_copy(group.begin(), group.begin() + first, group.end(), std::back_inserter(runs));
  }
  if (drifts) std::ranges::stable_sort(runs, {}, &Run::repetition);
  return runs;
}

RunRecord make_record(const Plan& plan, Shard shard) {
  return {.pollab_version = POLLAB_VERSION,
          .backend = plan.backend(),
          .scenario = plan.scenario(),
          .axes = plan.axes(),
          .variants = plan.variants(),
          .settings = plan.settings(),
          .total_runs = plan.runs().size(),
          .shard_runs = runs_of_shard(plan, shard).size(),
          .shard = shard,
          .ignored_keys = plan.ignored_keys()};
}

Row make_row(const Plan& plan, const Run& run, RunOutcome outcome) {
  const Point point = plan.point(run);
  // A map can be many times the size of the rest of a row, and one shows a point well enough.
  if (run.repetition > 1) outcome.measurement.traffic = {};
  return {.run = run,
          .ranks = point.job.ranks,
          .coordinates = plan.coordinates(run.cell),
          .seed = point.job.seed,
          .iterations = point.workload.iterations,
          .outcome = std::move(outcome)};
}

bool varies_by_chance(Backend backend, const ResolvedSettings& settings) {
  const auto any_value = [&](const char* key, const auto& holds) {
    const auto found = settings.find(key);
    return found != settings.end() && std::ranges::any_of(found->second, holds);
  };
  const auto is_program = [](const SettingValue& value) { return plain_text(value) == "program"; };
  const auto is_not_zero = [](const SettingValue& value) {
    return std::stod(plain_text(value)) != 0;
  };
  return !backend->capabilities.repeats_exactly ||
         any_value("platform.noise_duration", is_not_zero) ||
         (any_value("workload.pattern", is_program) &&
          any_value("platform.compute_scale", is_not_zero));
}

std::string_view status_name(JobStatus status) {
  constexpr std::string_view names[] = {"ok", "hang", "error"};
  return names[static_cast<std::size_t>(status)];
}

std::vector<const Profile*> profiles_in_use(const RunRecord& record) {
  std::vector<const Profile*> profiles;
  if (!record.backend->capabilities.simulates) return profiles;
  for (const SettingValue& name : record.settings.at("platform.profile")) {
    profiles.push_back(&record.scenario.recorded_profiles.at(plain_text(name)));
  }
  return profiles;
}

const Assignment* variants_own(const RunRecord& record, std::size_t variant, std::string_view key) {
  const std::vector<Variant>& variants = record.scenario.variants;
  return variants.empty() ? nullptr : find_assignment(variants.at(variant).settings, key);
}

std::string axis_text(const RunRecord& record, std::size_t variant, std::size_t axis,
                      const Coordinate& coordinate) {
  const Assignment* own = variants_own(record, variant, record.axes[axis]);
  return own == nullptr ? coordinate.text : plain_text(own->values.front());
}

std::string describe_row(const RunRecord& record, const Row& row) {
  std::string text =
      fmt::format("{} at ranks={}", record.variants.at(row.run.variant).name, row.ranks);
  for (std::size_t axis = 0; axis < record.axes.size(); ++axis) {
    if (record.axes[axis] == "ranks") continue;
    text += fmt::format(", {}={}", record.axes[axis],
                        axis_text(record, row.run.variant, axis, row.coordinates[axis]));
  }
  if (row.run.repetition > 1) text += fmt::format(", repetition {}", row.run.repetition);
  return text;
}

}  // namespace pollab
