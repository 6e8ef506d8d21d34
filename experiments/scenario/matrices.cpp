#include "pollab/experiments/scenario/matrices.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "pollab/experiments/workloads/matrix/matrix.hpp"
#include "pollab/files/checksum.hpp"

namespace pollab {
namespace {

bool chooses_matrix(const Assignment& assignment) {
  return assignment.key.ends_with(".pattern") &&
         std::ranges::any_of(assignment.values, [](const SettingValue& value) {
           return boost::iequals(plain_text(value), "matrix");
         });
}

WorkloadFile examine_matrix(const std::filesystem::path& path) {
  workloads::Matrix matrix = workloads::read_matrix(path);
  return {.checksum = checksum_of_files(workloads::files_of_matrix(path)),
          .ranks = matrix.ranks,
          .notes = std::move(matrix.notes)};
}

}  // namespace

void record_matrices(Scenario& scenario) {
  const bool is_chosen = std::ranges::any_of(assignment_lists(scenario), [](const auto* list) {
    return std::ranges::any_of(*list, chooses_matrix);
  });
  if (is_chosen) record_workload_files(scenario, "matrix", examine_matrix);
}

void locate_matrices(WorkloadConfig& workload, const WorkloadFiles& recorded) {
  if (const auto file = recorded.find(workload.matrix); file != recorded.end())
    workload.matrix = file->second.path;
  for (StepConfig& step : workload.steps) locate_matrices(step.workload, recorded);
}

}  // namespace pollab
