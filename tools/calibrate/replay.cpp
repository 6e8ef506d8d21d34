#include "pollab/tools/calibrate/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/tools/calibrate/disturbance.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {
namespace {

constexpr std::string_view winner_agrees = "agrees";
constexpr std::string_view winner_too_close = "too close to call";
constexpr std::string_view winner_differs = "disagrees";

std::string_view verdict_on_winner(const Cell& real, const Cell& simulated) {
  if (real.entries.size() < 2 || real.is_moot() || simulated.is_moot()) return "";
  if (real.winner == simulated.winner) return winner_agrees;
  const bool could_be_right =
      simulated.winner && std::ranges::count(real.leaders, *simulated.winner) > 0;
  return could_be_right ? winner_too_close : winner_differs;
}

Repetitions times_of(const Entry& entry) {
  Repetitions times;
  for (const auto& [repetition, time_us] : entry.timings.time_us) times.push_back(time_us);
  return times;
}

/// The model has none of the disturbances that slow a real run.
std::optional<double> time_if_ok(const Entry& entry) {
  if (entry.status != JobStatus::ok) return std::nullopt;
  return undisturbed_time(times_of(entry));
}

class AgreementJudge {
 public:
  explicit AgreementJudge(const RunRecord& record) : record_(record) {}

  void add(const Cell& real, const Cell& simulated) {
    const std::string_view verdict = verdict_on_winner(real, simulated);
    verdicts_.push_back(verdict);
    if (verdict == winner_differs) {
      disagreements_.push_back(
          fmt::format("At {}, {} really won, and {} wins in the simulator.",
                      record_.axes.empty() ? "the only point"
                                           : describe_coordinates(record_.axes, real.coordinates),
                      name_of(real.winner), name_of(simulated.winner)));
    }
    for (std::size_t index = 0; index < real.entries.size(); ++index) {
      Line line = compare_entry(real, real.entries[index], simulated.entries[index]);
      line.insert(line.end(), {text_field("real_winner", name_of(real.winner)),
                               text_field("simulated_winner", name_of(simulated.winner)),
                               text_field("winner", verdict)});
      table_.push_back(std::move(line));
    }
  }

  [[nodiscard]] Agreement agreement() const {
    Agreement result{.table = table_};
    if (!errors_.empty()) {
      result.findings.push_back(
          fmt::format("The median error is {:.1f}% and the worst {:.1f}%, over {} timings.",
                      median(errors_), std::ranges::max(errors_), errors_.size()));
    }
    if (const auto disturbance = describe_disturbance(real_timings_))
      result.findings.push_back(*disturbance);
    if (record_.variants.size() < 2) {
      result.findings.emplace_back("There is only one variant, so no winner to compare.");
    } else {
      result.findings.push_back(fmt::format(
          "The winner agrees at {} of {} points, and disagrees at {}; at {} the real "
          "difference is too close to call. Winners are judged on all repetitions, and times "
          "are lower quartiles.",
          std::ranges::count(verdicts_, winner_agrees), verdicts_.size(), disagreements_.size(),
          std::ranges::count(verdicts_, winner_too_close)));
    }
    result.findings.insert(result.findings.end(), disagreements_.begin(), disagreements_.end());
    return result;
  }

 private:
  [[nodiscard]] std::string name_of(std::optional<std::size_t> variant) const {
    return variant ? record_.variants[*variant].name : "none";
  }

  Line compare_entry(const Cell& cell, const Entry& real, const Entry& simulated) {
    const std::optional<double> predicted = time_if_ok(simulated);
    const std::optional<double> measured = time_if_ok(real);
    if (measured) real_timings_.push_back(times_of(real));
    std::optional<double> error;
    if (predicted && measured > 0.0) {
      error = 100 * (*predicted / *measured - 1);
      errors_.push_back(std::abs(*error));
    }
    Line line{text_field("variant", name_of(real.variant)),
              count_field("ranks", static_cast<std::uint64_t>(real.ranks))};
    for (std::size_t axis = 0; axis < record_.axes.size(); ++axis) {
      if (record_.axes[axis] != "ranks")
        line.push_back(text_field(record_.axes[axis], cell.coordinates[axis].text));
    }
    line.insert(
        line.end(),
        {text_field("simulated", status_name(simulated.status)),
         text_field("real", status_name(real.status)), real_field("predicted_us", predicted, 3),
         real_field("measured_us", measured, 3), real_field("error_percent", error, 1)});
    return line;
  }

  const RunRecord& record_;
  Table table_;
  std::vector<double> errors_;
  std::vector<Repetitions> real_timings_;
  std::vector<std::string_view> verdicts_;
  std::vector<std::string> disagreements_;
};

}  // namespace

Results replay(const Results& real, const Assignments& overrides, const Resources& resources) {
  Scenario scenario = real.record.scenario;
  for (const Assignment& assignment : overrides) {
    if (!assignment.key.starts_with("platform.") || assignment.swept ||
        std::ranges::count(real.record.axes, assignment.key) > 0) {
      reject(assignment,
             "only a platform key that the run did not sweep can be changed, to one value");
    }
    if (assignment.key == "platform.ranks_per_node")
      reject(assignment, "the real placement is used");
    if (assignment.key == "platform.profile") scenario.recorded_profiles.clear();
    override_setting(scenario, assignment);
  }
  const Plan plan(std::move(scenario), reference_simulator());

  Results simulated{.record = make_record(plan), .rows = real.rows};
  const bool is_one_node = real.record.backend->capabilities.needs == MachineNeeds::one_machine;
  const auto point_at = [&](std::size_t index) {
    const Row& row = real.rows[index];
    Point point = plan.point(row.run);
    point.job.ranks_per_node = is_one_node ? row.ranks : row.outcome.ranks_per_node;
    return point;
  };
  run_points(real.rows.size(), point_at, plan.backend(), resources,
             [&](std::size_t index, RunOutcome outcome) {
               simulated.rows[index].outcome = std::move(outcome);
             });
  return simulated;
}

Agreement judge_agreement(const Results& real, const Results& simulated) {
  const Comparison measured = compare(real);
  const Comparison predicted = compare(simulated);
  AgreementJudge judge(real.record);
  for (std::size_t cell = 0; cell < measured.cells.size(); ++cell)
    judge.add(measured.cells[cell], predicted.cells[cell]);
  return judge.agreement();
}

}  // namespace pollab::calibration
