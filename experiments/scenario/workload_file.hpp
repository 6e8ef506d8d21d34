// A file that a workload is made from, such as a trace. It may be large, so a results folder keeps
// its place and its checksum, and no copy.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

struct Scenario;

struct WorkloadFile {
  /// Absolute.
  std::string path;
  std::string checksum;
  /// Stands in for the key `ranks`, if that is not set. Zero if the file does not say.
  Rank ranks = 0;
  /// What a reader of the results has to know of it.
  std::vector<std::string> notes;
};

/// By their names, as they were written.
using WorkloadFiles = std::map<std::string, WorkloadFile>;

/// Reads a file, and gives all but its path. Throws InputError.
using ExamineFile = std::function<WorkloadFile(const std::filesystem::path&)>;

/// Examines what the workload's keys that end in `.word` name. Throws InputError if a file is bad,
/// or is not what the recorded run that the scenario came from has read.
void record_workload_files(Scenario& scenario, std::string_view word, const ExamineFile& examine);

}  // namespace pollab
