#include "pollab/tools/calibrate/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/tools/calibrate/field_programs.hpp"

namespace pollab::calibration {
namespace {

RankMain one_after_another(std::vector<RankMain> programs) {
  return [programs = std::move(programs)](Endpoint& endpoint) {
    std::string reports;
    for (const RankMain& program : programs) {
      const std::string report = program(endpoint);
      reports += std::to_string(report.size()) + ' ' + report;
    }
    return reports;
  };
}

/// Undoes `one_after_another`: the result that each program would have had alone.
std::vector<JobResult> split_reports(const JobResult& joined, std::size_t programs) {
  std::vector<JobResult> results(programs, {.ranks_per_node = joined.ranks_per_node});
  for (const std::string& reports : joined.reports) {
    std::istringstream in(reports);
    for (JobResult& result : results) {
      std::streamsize bytes = 0;
      (in >> bytes).ignore();
      in.read(result.reports.emplace_back(static_cast<std::size_t>(bytes), '\0').data(), bytes);
    }
  }
  return results;
}

Repetition repetition_of(const Observation& observation, const Point& point) {
  if (observation.benchmark >= Benchmark::alltoall) return field_program(observation);
  return {make_rank_main(point.workload, point.job), [observation, point](const JobResult& result) {
            return figure_of(observation, summarize(point.workload, point.job, result));
          }};
}

}  // namespace

JobResult run_or_throw(const Point& point, Backend backend, const RankMain& program) {
  JobResult result = run_on_backend(point, backend, program);
  if (result.status != JobStatus::ok)
    throw RunError("a calibration run failed: " + result.diagnosis);
  static std::set<std::string> noted;
  for (const std::string& note : result.notes) {
    if (Copies{backend}.is_lead() && noted.insert(note).second)
      fmt::print(stderr, "note: {}\n", note);
  }
  return result;
}

std::vector<double> repeat_observations(const Observations& observations, Backend backend,
                                        const PointFinisher& finish) {
  std::vector<Setup> setups;
  for (const Observation& observation : observations) {
    if (std::ranges::count(setups, observation.setup) == 0) setups.push_back(observation.setup);
  }

  std::vector<double> figures(observations.size());
  for (const Setup& setup : setups) {
    std::vector<std::size_t> members;
    std::vector<Repetition> repetitions;
    std::vector<RankMain> programs;
    Point point;
    for (std::size_t index = 0; index < observations.size(); ++index) {
      if (observations[index].setup != setup) continue;
      point = point_of(observations[index]);
      finish(observations[index], point);
      programs.push_back(
          repetitions.emplace_back(repetition_of(observations[index], point)).program);
      members.push_back(index);
    }
    const std::vector<JobResult> results = split_reports(
        run_or_throw(point, backend, one_after_another(std::move(programs))), members.size());
    for (std::size_t next = 0; next < members.size(); ++next)
      figures[members[next]] = repetitions[next].figure(results[next]);
  }
  return figures;
}

}  // namespace pollab::calibration
