// A scenario as its author wrote it: keys and values that nothing has checked yet, each with the
// place that it came from. A Plan turns it into points.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/settings.hpp"
#include "pollab/experiments/scenario/recorded_program.hpp"
#include "pollab/experiments/scenario/workload_file.hpp"
#include "pollab/simmodels/profile.hpp"

namespace pollab {

struct Assignment {
  std::string key;
  /// Several only if the key is swept, or in a rule's condition.
  std::vector<SettingValue> values;
  bool swept = false;
  /// What a message about it begins with: "study.toml:12", "--set" or a variable's name.
  std::string origin;
  /// Where a relative path in the value starts. Empty for the current folder.
  std::string folder;
};

using Assignments = std::vector<Assignment>;

struct Variant {
  std::string name;
  Assignments settings;
};

/// Leaves out, or adjusts, the points that meet all of its conditions.
struct Rule {
  /// The variant has one of these names. Empty for any.
  std::vector<std::string> variants;
  /// The key has one of these values.
  Assignments when;
  Assignments above;
  Assignments below;
  bool skip = false;
  Assignments settings;
};

/// What the variants are judged on. It has no say in any run.
struct Judging {
  /// Names of columns, of which the first decides. None means time_us.
  std::vector<std::string> measures;
  /// Where they were named, as `Assignment::origin`.
  std::string origin;
  /// A difference of less than this share is a tie.
  double tolerance = 0.01;
};

struct Scenario {
  std::string name = "unnamed";
  /// The file, for messages about something that it lacks.
  std::string origin = "the scenario";
  /// Where the file lies, as an absolute path.
  std::string folder;
  Assignments settings;
  /// The first is the baseline. None means one variant, "default", that sets nothing.
  std::vector<Variant> variants;
  std::vector<Rule> rules;
  /// Paths of libraries that add strategies.
  std::vector<std::string> plugins;

  /// A recorded run carries its inputs along. Each is looked up by its name as it was written,
  /// and stands in for the built-in profile or the file of that name.
  std::map<std::string, Profile> recorded_profiles;
  std::map<std::string, std::string> recorded_platform_files;
  RecordedPrograms recorded_programs;
  WorkloadFiles recorded_workload_files;
  /// The first of `plugins` are saved copies of these files. One is empty if that is not known.
  std::vector<std::string> plugin_originals;

  Judging judging;
};

/// Null if the key is not there.
[[nodiscard]] const Assignment* find_assignment(const Assignments& assignments,
                                                std::string_view key);

/// The scenario's own, each variant's, and each rule's conditions and settings.
[[nodiscard]] std::vector<Assignments*> assignment_lists(Scenario& scenario);

/// Throws InputError with the assignment's origin and key before `cause`.
[[noreturn]] void reject(const Assignment& assignment, const std::string& cause);

/// Throws InputError, naming the variant, if one sets the key that `assignment` would override.
void check_no_variant_sets(const Scenario& scenario, const Assignment& assignment);

/// Sets a key over whatever the scenario and its rules say. A swept key keeps its place and its
/// column, with the new values as its axis. A file that it names is read anew, if it is there.
void override_setting(Scenario& scenario, Assignment assignment);

/// Keeps only the named variants, in the order given.
void select_variants(Scenario& scenario, const std::vector<std::string>& names);

}  // namespace pollab
