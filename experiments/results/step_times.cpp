#include "pollab/experiments/results/step_times.hpp"

#include <fmt/format.h>

#include <set>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/row_settings.hpp"
#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

Field step_field(const std::string& step, const Measurement& measurement) {
  const Field mean = extra_field(mean_column_of_step(step), measurement, 2);
  const Field most = extra_field(max_column_of_step(step), measurement, 2);
  if (mean.kind == Field::Kind::missing) return {.name = step};
  return {step, Field::Kind::number, fmt::format("{} ({})", mean.text, most.text)};
}

}  // namespace

std::string format_step_times(const RunRecord& record, const Comparison& comparison) {
  if (record.settings.at("workload.pattern") != std::vector<SettingValue>{"steps"}) return "";
  const std::vector<std::string> steps = step_names(record.scenario);
  Table table;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      if (entry.status != JobStatus::ok) continue;
      Line line = coordinate_fields(record, entry.variant, entry.ranks, cell.coordinates);
      line.push_back(text_field("variant", record.variants[entry.variant].shown_at(cell.number)));
      for (const std::string& step : steps) line.push_back(step_field(step, entry.mean));
      table.push_back(std::move(line));
    }
  }
  if (table.empty()) return "";
  return "\nTime by step, in us an iteration: the ranks' mean (and the most of any rank):\n" +
         format_aligned(table);
}

std::vector<std::string> notices_of_steps(const Results& results) {
  const RunRecord& record = results.record;
  const std::vector<std::string> steps = step_names(record.scenario);
  std::vector<std::string> lines;
  std::set<std::string> said;
  for (const Row& row : results.rows) {
    if (text_in_row(record, row, "workload.pattern") != "steps") continue;
    for (const std::string& step : steps) {
      const std::string key = key_in_step(step, "workload.every");
      const auto every = static_cast<std::uint32_t>(number_in_row(record, row, key));
      if (every == 0 || row.iterations % every == 0 || !said.insert(step).second) continue;
      lines.push_back(fmt::format(
          "the step {} runs in {} of {} timed iterations, which is more often than {}={} says; "
          "make workload.iterations a multiple of that.",
          step, row.iterations / every + 1, row.iterations, key, every));
    }
  }
  return lines;
}

}  // namespace pollab
