#include "pollab/experiments/results/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/comparison_tables.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/findings.hpp"
#include "pollab/experiments/results/likely.hpp"
#include "pollab/experiments/results/path/path_tables.hpp"
#include "pollab/experiments/results/pinned.hpp"
#include "pollab/experiments/results/plot.hpp"
#include "pollab/experiments/results/step_times.hpp"
#include "pollab/experiments/results/verdict/variant_names.hpp"

namespace pollab {
namespace {

/// More would bury the table that they illustrate.
constexpr std::size_t most_plots = 4;

/// Further digits would claim more than is known.
Field likely_field(const std::optional<Interval>& likely) {
  if (!likely) return {.name = "likely"};
  const int decimals = likely->low < 1 ? 2 : likely->low < 10 ? 1 : 0;
  return {"likely", Field::Kind::number,
          fmt::format("{0:.{2}f}..{1:.{2}f}", likely->low, likely->high, decimals)};
}

/// A line for each entry: its place and variant, then `figures` if it has any.
template <class Figures>
std::string format_entries(const RunRecord& record, const Comparison& comparison, Figures figures) {
  Table table;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      Line line = coordinate_fields(record, entry.variant, entry.ranks, cell.coordinates);
      line.push_back(text_field("variant", record.variants[entry.variant].shown_at(cell.number)));
      for (Field& field : figures(entry)) {
        if (entry.status != JobStatus::ok && field.kind == Field::Kind::number) field.text.clear();
        const bool is_time = field.name == "time_us";
        line.push_back(std::move(field));
        if (is_time) line.push_back(likely_field(likely_time(record, mean_row(cell, entry))));
      }
      table.push_back(std::move(line));
    }
  }
  return format_aligned(table);
}

Field interval_field(std::string name, const std::optional<Interval>& interval) {
  if (!interval) return {.name = std::move(name)};
  return {std::move(name), Field::Kind::number,
          fmt::format("{:.3f}..{:.3f}", interval->low, interval->high)};
}

/// A node's figures are worth their columns only where they are not simply a rank's.
Line memory_fields(const Entry& entry) {
  const Footprint& node = entry.mean.node_footprint;
  const bool shown = node != entry.mean.footprint || !entry.feasible;
  const auto if_shown = [shown](double value) {
    return shown ? std::optional{value} : std::nullopt;
  };
  return {real_field("pinned MiB/rank", mebibytes(entry.mean.footprint.pinned_bytes), 1),
          real_field("MiB/node", if_shown(mebibytes(node.pinned_bytes)), 0),
          real_field("queue pairs/node", if_shown(static_cast<double>(node.queue_pairs)), 0)};
}

Line extra_fields(const Entry& entry) {
  Line line;
  for (const ExtraColumn& column : extra_columns()) {
    append_new_fields(line, {extra_field(std::string(column.name), entry.mean, 3)});
  }
  return line;
}

std::string_view state_of(const Entry& entry) {
  return entry.feasible ? status_name(entry.status) : verdict_name(Verdict::infeasible);
}

Line run_figures(const Entry& entry) {
  Line line = {text_field("status", state_of(entry)),
               real_field("time_us", entry.mean.time_us, 3),
               interval_field("95% interval", interval_of_mean(entry.timings)),
               real_field("p99_us", entry.mean.p99_us, 3),
               entry.mean.seen_from_device ? Field{.name = "MB/s"}
                                           : real_field("MB/s", entry.mean.bandwidth_mb_s, 1),
               real_field("cpu busy", entry.mean.cpu_busy_fraction, 2)};
  append_new_fields(line, memory_fields(entry));
  append_new_fields(line, extra_fields(entry));
  return line;
}

/// Each measure, with the ratio after the first, and then the time if it is not among them.
Line measure_figures(const Comparison& comparison, const Entry& entry) {
  Line line;
  for (std::size_t at = 0; at < comparison.measures.size(); ++at) {
    const std::optional<Score>& score = entry.scores[at];
    const Measure& measure = comparison.measures[at];
    line.push_back(real_field(measure.column, score ? std::optional{score->mean} : std::nullopt,
                              measure.is_count() ? 0 : 3));
    if (at > 0) continue;
    const std::optional<Ratio> ratio = score ? entry.ratio : std::nullopt;
    line.push_back(real_field("ratio", ratio ? std::optional{ratio->value} : std::nullopt, 3));
    line.push_back(interval_field("95% interval", ratio ? ratio->interval : std::nullopt));
  }
  append_new_fields(line, {real_field("time_us", entry.mean.time_us, 3)});
  return line;
}

Line comparison_figures(const Comparison& comparison, const Entry& entry, bool with_extras) {
  const bool ok = entry.status == JobStatus::ok;
  Line line = measure_figures(comparison, entry);
  Line memory = memory_fields(entry);
  if (std::ranges::count(line, "pinned_mib_per_rank", &Field::name) > 0)
    memory.erase(memory.begin());
  append_new_fields(line, memory);
  if (with_extras) append_new_fields(line, extra_fields(entry));
  line.push_back(
      text_field("verdict", ok ? verdict_name(entry.verdict) : status_name(entry.status)));
  return line;
}

/// A rank that waits polls, so this cannot tell what its polling cost. The critical path can.
Line time_split_figures(const Entry& entry, Backend backend) {
  const Counters& counters = entry.mean.counters;
  const auto share = [&](std::string name, std::uint64_t picoseconds) {
    if (time_split_is_rough(backend, entry.mean)) return text_field(std::move(name), "?");
    return real_field(
        std::move(name),
        100 * static_cast<double>(picoseconds) / static_cast<double>(entry.mean.rank_time_ps), 1);
  };
  return {share("wait/poll%", counters.polling_ps), share("match%", counters.matching_ps),
          share("copy%", counters.copying_ps),      share("post%", counters.posting_ps),
          share("compute%", counters.computing_ps), share("sleep%", counters.sleeping_ps)};
}

Line message_figures(const Entry& entry) {
  const Counters& counters = entry.mean.counters;
  return {count_field("empty probes", counters.empty_ring_probes),
          count_field("by ring", counters.ring_messages),
          count_field("no ring", counters.fallback_no_ring),
          count_field("ring full", counters.fallback_ring_full),
          count_field("too big", counters.fallback_too_big)};
}

std::string format_pinned_parts(const RunRecord& record, const Comparison& comparison) {
  bool any_is_known = false;
  const std::string table = format_entries(record, comparison, [&](const Entry& entry) {
    any_is_known |= !describe_pinned(entry.mean.footprint).empty();
    Line line = pinned_part_fields(entry.mean.footprint);
    // A device cannot tell what registered memory is for.
    if (entry.mean.seen_from_device)
      line.push_back(real_field("other", mebibytes(entry.mean.footprint.unexplained_bytes()), 2));
    return line;
  });
  return any_is_known ? "\nWhat the rank that pinned the most held, in MiB:\n" + table : "";
}

std::string format_findings(const RunRecord& record, const Comparison& comparison) {
  std::string text;
  for (const FindingGroup& group : findings_of(record, comparison)) {
    const bool is_plotted = group.series != nullptr && group.series->cells.size() > 1 &&
                            comparison.series.size() <= most_plots &&
                            comparison.measures.size() == 1;
    const std::string plot = is_plotted ? plot_series(record, comparison, *group.series) : "";
    text += '\n' + group.heading + plot + (plot.empty() ? "" : "\n") + group.sentences;
  }
  return text;
}

std::string format_costs(const RunRecord& record, const Comparison& comparison) {
  const std::vector<std::string> costs = crossover_costs(record, comparison);
  if (costs.empty()) return "";
  return fmt::format(
      "\nWhere polling rings starts to lose to send/recv rests on these costs:\n  {}\n"
      "--sensitivity shows how far a crossover moves if an assumed cost is wrong.\n",
      fmt::join(costs, "\n  "));
}

std::string format_standings(const RunRecord& record, const Comparison& comparison) {
  const bool one_kind_of_point = comparison.series.size() == 1 || comparison.cells.size() == 1;
  if (one_kind_of_point || comparison.standings.empty() || record.variants.size() == 1) return "";
  return fmt::format(
      "\nStandings, by distance from each point's best {} (the mean is geometric):\n{}{}",
      comparison.measures.front().label, format_aligned(tabulate_standings(record, comparison)),
      describe_standings(record, comparison));
}

/// Nothing for the defaults.
std::string format_judging(const Comparison& comparison) {
  if (comparison.is_on_time_alone() && comparison.tolerance == Judging{}.tolerance) return "";
  std::vector<std::string> measures;
  for (const Measure& measure : comparison.measures)
    measures.push_back(
        fmt::format("{} ({} is better)", measure.column, better_name(measure.better)));
  return fmt::format("Judged on {}. Differences under {:g}% are ties.\n\n", list_in_words(measures),
                     100 * comparison.tolerance);
}

}  // namespace

std::string format_heading(const RunRecord& record) {
  std::vector<std::string> keys = {"workload.pattern", "workload.bytes", "repetitions"};
  if (record.backend->capabilities.simulates)
    keys.insert(keys.begin(), {"platform.profile", "platform.topology"});
  for (const auto& [pattern, source] :
       {std::pair{"program", "workload.command"}, std::pair{"replay", "workload.trace"}}) {
    if (record.settings.at("workload.pattern") == std::vector<SettingValue>{pattern})
      std::replace(keys.begin(), keys.end(), std::string("workload.bytes"), std::string(source));
  }
  for (const char* sized_otherwise : {"steps", "matrix", "compute"}) {
    if (record.settings.at("workload.pattern") == std::vector<SettingValue>{sized_otherwise})
      std::erase(keys, "workload.bytes");
  }
  std::string text =
      fmt::format("{}: backend={}", record.scenario.name, backend_name(record.backend));
  for (const std::string& key : keys) {
    const std::vector<SettingValue>& values = record.settings.at(key);
    if (values.size() > 1) continue;
    text += fmt::format(", {}={}", key.substr(key.rfind('.') + 1), plain_text(values.front()));
  }
  return text + "\n\n";
}

std::string format_run_summary(const RunRecord& record, const Comparison& comparison) {
  return format_heading(record) + format_entries(record, comparison, run_figures) +
         format_step_times(record, comparison) + format_explanation(record, comparison);
}

std::string format_comparison_summary(const RunRecord& record, const Comparison& comparison) {
  // Several workloads' own columns together would make the table too wide to read.
  const bool one_workload = record.settings.at("workload.pattern").size() == 1;
  const auto figures = [&](const Entry& entry) {
    return comparison_figures(comparison, entry, one_workload && comparison.measures.size() == 1);
  };
  return format_heading(record) + format_judging(comparison) +
         format_entries(record, comparison, figures) + format_step_times(record, comparison) +
         format_findings(record, comparison) + format_costs(record, comparison) +
         format_standings(record, comparison);
}

std::string format_explanation(const RunRecord& record, const Comparison& comparison) {
  // The device does not know a built-in workload's timed region, so it counts nothing for one.
  const bool has_packets = std::ranges::any_of(comparison.cells, [](const Cell& cell) {
    return std::ranges::any_of(cell.entries, [](const Entry& entry) {
      return entry.mean.extras.contains("send_packets");
    });
  });
  if (has_packets) {
    const auto figures = [](const Entry& entry) { return device_fields(entry.mean); };
    return "\nWhere the ranks' time went, and what the device saw them post:\n" +
           format_entries(record, comparison, figures) + format_pinned_parts(record, comparison);
  }
  const std::string paths = format_critical_paths(record, comparison);
  if (!paths.empty() && has_critical_paths(comparison)) {
    return paths + "\nEmpty probes, and why messages did not go by ring:\n" +
           format_entries(record, comparison, message_figures) +
           format_pinned_parts(record, comparison);
  }
  const std::string table = format_entries(record, comparison, [&](const Entry& entry) {
    Line line = time_split_figures(entry, record.backend);
    append_new_fields(line, message_figures(entry));
    return line;
  });
  return paths + "\nWhere the ranks' time went, and why messages did not go by ring:\n" + table +
         (record.backend->capabilities.samples_time_split
              ? "The split is sampled: ? marks a run too short for that.\n"
              : "") +
         format_pinned_parts(record, comparison);
}

}  // namespace pollab
