#include "pollab/experiments/scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/steps.hpp"

namespace pollab {
namespace {

bool is_file_here(const std::string& name) {
  std::error_code absent;
  return std::filesystem::is_regular_file(name, absent);
}

void forget_builtin_profile(Scenario& scenario, const std::string& name) {
  for (const std::string& builtin : builtin_profile_names()) {
    if (boost::iequals(builtin, name)) scenario.recorded_profiles.erase(builtin);
  }
}

/// Whoever names an input on the command line means it as it is now, not as it was recorded.
void forget_recorded_files(Scenario& scenario, const Assignment& assignment) {
  for (const SettingValue& value : assignment.values) {
    const std::string name = plain_text(value);
    if (assignment.key == "platform.profile") forget_builtin_profile(scenario, name);
    if (!is_file_here(name)) continue;
    if (assignment.key == "platform.profile") scenario.recorded_profiles.erase(name);
    if (assignment.key == "platform.topology") scenario.recorded_platform_files.erase(name);
  }
  if (assignment.key != "workload.command") return;
  std::erase_if(scenario.recorded_programs, [](const auto& entry) {
    const auto& [word, program] = entry;
    const bool was_on_path = word.find('/') == std::string::npos;
    return is_file_here(was_on_path ? program.original : word);
  });
}

/// Those that the assignment names, and those that it replaces.
void forget_workload_files(Scenario& scenario, const Assignment& assignment) {
  if (!assignment.key.ends_with(".trace") && !assignment.key.ends_with(".matrix")) return;
  for (const Assignment* each : {&assignment, find_assignment(scenario.settings, assignment.key)}) {
    if (each == nullptr) continue;
    for (const SettingValue& value : each->values)
      scenario.recorded_workload_files.erase(plain_text(value));
  }
}

}  // namespace

const Assignment* find_assignment(const Assignments& assignments, std::string_view key) {
  const auto found = std::find_if(assignments.begin(), assignments.end(),
                                  [key](const Assignment& each) { return each.key == key; });
  return found == assignments.end() ? nullptr : &*found;
}

std::vector<Assignments*> assignment_lists(Scenario& scenario) {
  std::vector<Assignments*> lists = {&scenario.settings};
  for (Variant& variant : scenario.variants) lists.push_back(&variant.settings);
  for (Rule& rule : scenario.rules) {
    lists.insert(lists.end(), {&rule.when, &rule.above, &rule.below, &rule.settings});
  }
  return lists;
}

void reject(const Assignment& assignment, const std::string& cause) {
  throw InputError(fmt::format("{}: {}: {}", assignment.origin, assignment.key, cause));
}

void check_no_variant_sets(const Scenario& scenario, const Assignment& assignment) {
  for (const Variant& variant : scenario.variants) {
    if (const Assignment* own = find_assignment(variant.settings, assignment.key)) {
      reject(assignment, fmt::format("the variant \"{}\" sets this key at {}, and would no longer "
                                     "be what its name says; change it there",
                                     variant.name, own->origin));
    }
  }
}

void override_setting(Scenario& scenario, Assignment assignment) {
  check_no_variant_sets(scenario, assignment);
  check_step_is_known(scenario, assignment);
  forget_recorded_files(scenario, assignment);
  forget_workload_files(scenario, assignment);
  const auto same_key = [&](const Assignment& other) { return other.key == assignment.key; };
  for (Rule& rule : scenario.rules) std::erase_if(rule.settings, same_key);

  const auto earlier = std::find_if(scenario.settings.begin(), scenario.settings.end(), same_key);
  if (earlier == scenario.settings.end()) {
    scenario.settings.push_back(std::move(assignment));
  } else {
    assignment.swept |= earlier->swept;
    *earlier = std::move(assignment);
  }
}

void select_variants(Scenario& scenario, const std::vector<std::string>& names) {
  if (names.empty()) return;
  if (scenario.variants.empty()) throw InputError("--variant: the scenario has no variants");
  std::vector<std::string> known;
  for (const Variant& variant : scenario.variants) known.push_back(variant.name);

  std::vector<Variant> selected;
  for (const std::string& name : names) {
    const auto found = std::find(known.begin(), known.end(), name);
    if (found == known.end()) {
      throw InputError(fmt::format("--variant: there is no variant \"{}\"; did you mean \"{}\"?",
                                   name, nearest_name(name, known)));
    }
    if (std::count(names.begin(), names.end(), name) > 1) {
      throw InputError(fmt::format("--variant: \"{}\" is given twice", name));
    }
    selected.push_back(scenario.variants[static_cast<std::size_t>(found - known.begin())]);
  }
  scenario.variants = std::move(selected);
}

}  // namespace pollab
