#include "pollab/experiments/scenario/workload_file.hpp"

#include <fmt/core.h>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {
namespace {

void record_workload_file(const Assignment& assignment, const std::string& name,
                          const ExamineFile& examine, WorkloadFiles& files) {
  const auto earlier = files.find(name);
  const std::filesystem::path path =
      earlier != files.end()
          ? std::filesystem::path{earlier->second.path}
          : (std::filesystem::current_path() / assignment.folder / name).lexically_normal();
  WorkloadFile file = examine(path);
  file.path = path;
  if (earlier != files.end() && earlier->second.checksum != file.checksum) {
    throw InputError(fmt::format(
        "{0} has changed since this run was made: its checksum was {1}, and is {2}; a new run with "
        "--set {3}={0} takes it as it is now",
        file.path, earlier->second.checksum, file.checksum, assignment.key));
  }
  files[name] = std::move(file);
}

}  // namespace

void record_workload_files(Scenario& scenario, std::string_view word, const ExamineFile& examine) {
  const std::string ending = fmt::format(".{}", word);
  for (const Assignments* list : assignment_lists(scenario)) {
    for (const Assignment& assignment : *list) {
      if (!assignment.key.starts_with("workload.") || !assignment.key.ends_with(ending)) continue;
      for (const SettingValue& value : assignment.values) {
        const std::string name = plain_text(value);
        if (name.empty()) continue;
        try {
          record_workload_file(assignment, name, examine, scenario.recorded_workload_files);
        } catch (const InputError& error) {
          reject(assignment, error.what());
        } catch (const std::filesystem::filesystem_error& error) {
          reject(assignment, fmt::format("cannot read {}: {}", name, error.code().message()));
        }
      }
    }
  }
}

}  // namespace pollab
