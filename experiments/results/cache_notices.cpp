#include "pollab/experiments/results/cache_notices.hpp"

#include <algorithm>
#include <array>

#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/simmodels/probe_curve.hpp"

namespace pollab {
namespace {

constexpr const char* working_set_key = "workload.working_set";

/// False for a key that the release which made the record did not have.
template <class Test>
bool any_value_of(const RunRecord& record, const std::string& key, Test test) {
  const auto found = record.settings.find(key);
  return found != record.settings.end() && std::ranges::any_of(found->second, test);
}

bool has_value(const RunRecord& record, const std::string& key, const std::string& text) {
  return any_value_of(record, key,
                      [&](const SettingValue& value) { return plain_text(value) == text; });
}

bool is_above_zero(const SettingValue& value) {
  return number_of(value).value_or(0) > 0;
}

bool is_free_curve(const SettingValue& value) {
  return std::ranges::all_of(ProbeCurve::parse(plain_text(value)).points,
                             [](const ProbeCurve::Point& point) { return point.probe_ns == 0; });
}

bool computes(const Results& results, Picoseconds least_computation) {
  const RunRecord& record = results.record;
  const auto uses = [&](const char* pattern) {
    return has_value(record, "workload.pattern", pattern);
  };
  if (uses("overlap") || uses("late-receiver")) return true;
  const auto has_computing_step = [&](const Row& row) {
    return text_in_row(record, row, "workload.pattern") == "steps" &&
           std::ranges::any_of(std::array{"compute", "overlap", "late-receiver", "probe-loop"},
                               [&](const char* name) { return runs_pattern(record, row, name); });
  };
  if (uses("steps") && std::ranges::any_of(results.rows, has_computing_step)) return true;
  const auto takes_time = [](const SettingValue& duration) {
    return plain_text(duration) != "0 ps";
  };
  if (uses("probe-loop") && any_value_of(record, "workload.work", takes_time)) return true;
  // A real program touches what it touches.
  if (!(uses("program") || uses("replay")) || !record.backend->capabilities.simulates) return false;
  if (!any_value_of(record, "platform.compute_scale", is_above_zero)) return false;
  return std::ranges::any_of(results.rows, [&](const Row& row) {
    const Counters& counted = row.outcome.measurement.counters;
    return counted.messages > 0 && counted.computing_ps / counted.messages >
                                       static_cast<std::uint64_t>(least_computation.count());
  });
}

std::vector<std::string> limits_of_working_set(const RunRecord& record) {
  const bool runs_program = has_value(record, "workload.pattern", "program") ||
                            has_value(record, "workload.pattern", "replay");
  if (!record.backend->capabilities.simulates) {
    if (!runs_program) return {};
    return {
        "workload.working_set has no effect on a program's real ranks, which touch what they "
        "touch."};
  }

  std::vector<std::string> lines;
  if (any_value_of(record, "platform.cold_call_curve", is_free_curve) &&
      any_value_of(record, "platform.cold_probe_curve", is_free_curve)) {
    lines.emplace_back(
        "workload.working_set has no effect with a profile that gives cold caches no cost, as one "
        "from an earlier pollab does; measure them with pollab calibrate --backend, or set "
        "platform.cold_call_curve and, unless the profile was made with --probes "
        "after-computation, platform.cold_probe_curve.");
  }
  if (runs_program && any_value_of(record, "platform.compute_scale", std::not_fn(is_above_zero))) {
    lines.emplace_back(
        "with platform.compute_scale=0 computation takes no time, and so evicts nothing of "
        "workload.working_set; only a loop that waits on the clock does.");
  }
  if (has_value(record, "engine.progress_thread", "interrupt")) {
    lines.emplace_back(
        "a progress thread's caches are taken to stay warm while it sleeps, whatever "
        "workload.working_set is, so engine.progress_thread=interrupt looks too good.");
  }
  return lines;
}

}  // namespace

std::vector<std::string> notices_of_caches(const Results& results, Picoseconds least_computation) {
  const RunRecord& record = results.record;
  if (record.backend->capabilities.runs_own_library) return {};  // It has no model of caches.
  if (any_value_of(record, working_set_key, is_above_zero)) return limits_of_working_set(record);
  if (is_set_anywhere(record.scenario, working_set_key) || !computes(results, least_computation))
    return {};
  return {
      "the ranks compute, but this run assumes warm caches, which flatters a large polling set; "
      "set "
      "workload.working_set to the memory that a rank touches, or to 0 if that is next to none."};
}

}  // namespace pollab
