#include "pollab/experiments/results/hardware_notices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {
namespace {

bool reads_key(const RunRecord& record, const std::string& key) {
  return std::ranges::count(record.ignored_keys, key, &IgnoredKey::key) == 0;
}

/// Empty unless the runs took the delay from the profile, and the built-in ones have another.
std::string describe_retry_delay(const RunRecord& record, const Profile& profile) {
  const std::string key = "platform.retry_delay";
  const BackendEntry& backend = *record.backend;
  // Before this model, no real backend took it from a profile.
  const bool is_taken =
      backend.capabilities.simulates ||
      (record.model == model_version && backend.reads_keys.find(key) != std::string::npos);
  if (!is_taken || find_assignment(record.scenario.settings, key) != nullptr) return "";
  const Profile builtin = load_profile(PlatformConfig{}.profile);
  if (profile.at(key).value == builtin.at(key).value) return "";
  return fmt::format("keeps its own retry_delay of {}, against {} in the built-in profiles",
                     shown_value(profile.at(key)), shown_value(builtin.at(key)));
}

void note_old_profiles(const RunRecord& record, std::vector<std::string>& lines) {
  for (const SettingValue& name : record.settings.at("platform.profile")) {
    const Profile& profile = record.scenario.recorded_profiles.at(plain_text(name));
    if (profile.at("platform.memory_bandwidth").source != left_out_source) continue;
    std::string faults = describe_retry_delay(record, profile);
    if (record.backend->capabilities.simulates) {
      faults = fmt::format(
          "lacks {} of its costs, such as those of sockets, shared memory bandwidth and "
          "connections. They count as nothing, which keeps its two-rank times but makes full nodes "
          "too fast{}{}",
          profile.left_out().size(), faults.empty() ? "" : ". It also ", faults);
    }
    if (faults.empty()) continue;
    lines.push_back(fmt::format(
        "the profile {} is older than the model, and {}; calibrate again from a built-in --base.",
        profile.name, faults));
  }
}

void note_send_queues(const Results& results, std::vector<std::string>& lines) {
  const RunRecord& record = results.record;
  if (!record.backend->capabilities.simulates) return;
  const PlatformConfig usual;
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    return number_in_row(record, row, "platform.send_queue_entries") > usual.send_queue_entries &&
           number_in_row(record, row, "verbs.send_queue_entries") ==
               usual.queues.send_queue_entries;
  });
  if (first == results.rows.end()) return;
  lines.push_back(fmt::format(
      "platform.send_queue_entries was raised (first in {}), but verbs.send_queue_entries still "
      "allows only {} packets for each peer, and binds first; raise that too.",
      describe_row(record, *first), usual.queues.send_queue_entries));
}

void note_receive_queues(const Results& results, std::vector<std::string>& lines) {
  const RunRecord& record = results.record;
  const std::string key = "verbs.receive_queue_limit";
  if (!reads_key(record, key)) return;
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    const double limit = number_in_row(record, row, key);
    return limit > 0 && limit <= number_in_row(record, row, "engine.receive_queue_entries");
  });
  if (first == results.rows.end()) return;
  lines.push_back(
      fmt::format("{} is not above engine.receive_queue_entries (first in {}), so the queue never "
                  "grows; raise the limit, or lower the entries.",
                  key, describe_row(record, *first)));
}

// The default is the simulator's too, so that a scenario means one thing on both.
void note_dry_receive_queues(const Results& results, std::vector<std::string>& lines) {
  const RunRecord& record = results.record;
  if (!record.backend->capabilities.measures_device) return;
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    return row.outcome.measurement.counters.receiver_not_ready > 0 &&
           row.outcome.ranks_per_node < row.ranks &&
           number_in_row(record, row, "verbs.receive_queue_limit") == 0;
  });
  if (first == results.rows.end()) return;
  lines.push_back(fmt::format(
      "a receive queue ran dry (first in {}), and senders on other nodes then wait "
      "platform.retry_delay. MPI libraries post thousands of receives, or grow to that: set "
      "verbs.receive_queue_limit=4096 to do the same.",
      describe_row(record, *first)));
}

/// If the row's variant and coordinates do not say, this is the largest in the sweep.
double connection_ps_in(const RunRecord& record, const Row& row) {
  const std::string key = "platform.connection_cost";
  const auto picoseconds = [&](const SettingValue& written) {
    return number_of(hardware_settings().find(key)->parse(written)).value_or(0);
  };
  if (const Assignment* own = variants_own(record, row.run.variant, key))
    return picoseconds(own->values.at(0));
  if (std::ranges::count(record.axes, key) > 0) return number_in_row(record, row, key);
  return picoseconds(std::ranges::max(record.settings.at(key), {}, picoseconds));
}

/// The other workloads reach all their peers while they warm up.
bool may_connect_when_timed(const RunRecord& record, const Row& row) {
  const std::string pattern = text_in_row(record, row, "workload.pattern");
  const auto asks_at_random = [&](const std::string& workload) {
    return text_in_row(record, row, workload + "pattern") == "probe-loop" &&
           text_in_row(record, row, workload + "replies") == "true";
  };
  return runs_pattern(record, row, "phases") || is_whole_program(pattern) ||
         std::ranges::any_of(workload_prefixes(record, row), asks_at_random) ||
         number_in_row(record, row, "workload.warmup") == 0;
}

void note_timed_connections(const Results& results, std::vector<std::string>& lines) {
  const RunRecord& record = results.record;
  if (!record.backend->capabilities.simulates) return;
  const auto first = std::ranges::find_if(results.rows, [&](const Row& row) {
    if (row.outcome.ranks_per_node >= row.ranks || !may_connect_when_timed(record, row))
      return false;
    // Nothing counts connections, but each adds its cost to the time spent posting.
    const double each_ps = connection_ps_in(record, row);
    return each_ps > 0 &&
           static_cast<double>(row.outcome.measurement.counters.posting_ps) >= each_ps;
  });
  if (first == results.rows.end()) return;
  lines.push_back(fmt::format(
      "connections may have been made inside the timed region (first in {}): a rank's first post "
      "to each peer on another node waits platform.connection_cost, {:g} us here, which can "
      "dominate the time; {}, or set platform.connection_cost=0.",
      describe_row(record, *first), connection_ps_in(record, *first) / 1e6,
      is_whole_program(text_in_row(record, *first, "workload.pattern"))
          ? "warm up and then mark the region with MPI_Pcontrol"
          : "warm up until every peer has been reached (workload.warmup)"));
}

}  // namespace

std::vector<std::string> notices_of_hardware(const Results& results) {
  std::vector<std::string> lines;
  note_old_profiles(results.record, lines);
  // The rest are about the engine's own queues and connections.
  if (results.record.backend->capabilities.runs_own_library) return lines;
  note_send_queues(results, lines);
  note_receive_queues(results, lines);
  note_dry_receive_queues(results, lines);
  note_timed_connections(results, lines);
  return lines;
}

}  // namespace pollab
