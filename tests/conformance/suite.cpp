#include "conformance/suite.hpp"

#include <sstream>

#include "conformance/workload_cases.hpp"
#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::conformance {
namespace {

/// The workloads use the lowest few.
constexpr Context barrier_context = 99;

Context first_context_of(std::size_t case_index) {
  return static_cast<Context>(100 + 10 * case_index);
}

class Suite {
 public:
  Suite(const JobSpec& spec, const std::string& prefix) : spec_(spec) {
    for (const Cases& group : {waiting_cases(), point_to_point_cases(), probe_and_cancel_cases(),
                               collective_cases(), one_sided_cases()}) {
      for (const Case& each : group) {
        const bool applies = each.applies == nullptr || each.applies(spec.engine);
        if (applies && each.name.starts_with(prefix)) cases_.push_back(each);
      }
    }
    for (const WorkloadCase& each : workload_cases(spec)) {
      if (each.name.starts_with(prefix)) workloads_.push_back(each);
    }
  }

  [[nodiscard]] std::size_t size() const { return cases_.size() + workloads_.size(); }

  /// Returns the workloads' reports, each after its length.
  std::string play(Endpoint& endpoint) const {
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      Actor actor{endpoint, first_context_of(index)};
      play_named(endpoint, cases_[index].name, [&] {
        cases_[index].play(actor);
        actor.finish();
      });
    }
    std::string reports;
    for (const WorkloadCase& workload : workloads_) {
      play_named(endpoint, workload.name, [&] {
        const std::string report = make_rank_main(workload.config, spec_)(endpoint);
        reports += std::to_string(report.size()) + ":" + report;
      });
    }
    return reports;
  }

  [[nodiscard]] std::string failure_in(const JobResult& result) const {
    if (result.status == JobStatus::error) return result.diagnosis;
    if (result.status == JobStatus::hang) return "hang:\n" + result.diagnosis + legend();
    std::vector<std::istringstream> ranks{result.reports.begin(), result.reports.end()};
    for (const WorkloadCase& workload : workloads_) {
      JobResult own{.ranks_per_node = result.ranks_per_node};
      for (std::istringstream& rank : ranks) own.reports.push_back(next_report(rank));
      try {
        workload.check(spec_, own);
      } catch (const RunError& error) {
        return workload.name + ": " + error.what();
      }
    }
    return {};
  }

 private:
  template <class Action>
  static void play_named(Endpoint& endpoint, const std::string& name, Action action) {
    try {
      action();
    } catch (const RunError& error) {
      throw RunError{name + ": " + error.what()};
    }
    collectives::run(endpoint, collectives::Group::world(endpoint, barrier_context),
                     collectives::barrier);
  }

  static std::string next_report(std::istream& reports) {
    std::size_t bytes = 0;
    reports >> bytes;
    std::string report(bytes, '\0');
    reports.ignore().read(report.data(), static_cast<std::streamsize>(bytes));
    return report;
  }

  [[nodiscard]] std::string legend() const {
    std::string text =
        "\ncontexts: workloads from 0, between cases " + std::to_string(barrier_context);
    for (std::size_t index = 0; index < cases_.size(); ++index)
      text += ", " + cases_[index].name + " from " + std::to_string(first_context_of(index));
    return text;
  }

  const JobSpec& spec_;
  Cases cases_;
  std::vector<WorkloadCase> workloads_;
};

}  // namespace

Verdict run_cases(const JobRunner& run_job, const JobSpec& spec, const std::string& prefix) {
  const Suite suite{spec, prefix};
  if (suite.size() == 0) return {};
  const JobResult result = run_job(spec, [&](Endpoint& endpoint) { return suite.play(endpoint); });
  return {.cases = suite.size(), .failure = suite.failure_in(result)};
}

}  // namespace pollab::conformance
