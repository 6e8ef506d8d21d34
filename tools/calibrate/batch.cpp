#include "pollab/tools/calibrate/batch.hpp"

#include <algorithm>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/sweep/run_point.hpp"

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

}  // namespace

JobResult run_or_throw(const Point& point, Backend backend, const RankMain& program) {
  JobResult result = run_on_backend(point, backend, program);
  if (result.status != JobStatus::ok)
    throw RunError("a calibration run failed: " + result.diagnosis);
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
    std::vector<Point> points;
    std::vector<RankMain> programs;
    for (std::size_t index = 0; index < observations.size(); ++index) {
      if (observations[index].setup != setup) continue;
      Point& point = points.emplace_back(point_of(observations[index]));
      finish(observations[index], point);
      programs.push_back(make_rank_main(point.workload, point.job));
      members.push_back(index);
    }
    const std::vector<JobResult> results =
        split_reports(run_or_throw(points.front(), backend, one_after_another(std::move(programs))),
                      members.size());
    for (std::size_t next = 0; next < members.size(); ++next) {
      const Measurement measurement =
          summarize(points[next].workload, points[next].job, results[next]);
      figures[members[next]] = figure_of(observations[members[next]], measurement);
    }
  }
  return figures;
}

}  // namespace pollab::calibration
