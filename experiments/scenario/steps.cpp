#include "pollab/experiments/scenario/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/point.hpp"
#include "pollab/experiments/scenario/step_tables.hpp"
#include "pollab/experiments/scenario/toml_values.hpp"
#include "pollab/experiments/workloads/step_names.hpp"

namespace pollab {
namespace {

constexpr std::size_t max_steps = 64;

Assignment member_of_step(const toml::table& step, const std::string& key,
                          const std::string& path) {
  const toml::node* node = step.get(key);
  const toml::node& place = node != nullptr ? *node : step;
  Assignment member{.key = "workload.step." + key,
                    .origin = fmt::format("{}:{}", path, place.source().begin.line)};
  if (node != nullptr) fill_values(member, *node);
  return member;
}

/// Empty if it has none.
std::string own_name_of(const toml::table& step, const std::string& path,
                        const std::vector<std::string>& earlier) {
  const Assignment given = member_of_step(step, "name", path);
  if (given.values.empty()) return "";
  std::string name = name_of(given);
  if (name.find_first_of(".=") != std::string::npos)
    reject(given, "it becomes part of the step's keys, so leave out any dot or equals sign");
  if (std::ranges::count(earlier, name) > 0) reject(given, "two steps are called " + name);
  return name;
}

/// The step that the assignment gives a pattern.
std::optional<std::string> step_begun_by(const Assignment& assignment) {
  const std::optional<StepKey> own = split_step_key(assignment.key);
  if (!own || own->key != "workload.pattern") return std::nullopt;
  return own->step;
}

void check_patterns_can_be_steps(const Assignment& pattern) {
  for (const SettingValue& value : pattern.values) {
    const std::string name = boost::to_lower_copy(plain_text(value));
    if (!is_whole_program(name)) continue;
    reject(pattern, fmt::format("a {} is a whole run, so it cannot be a step; make it the "
                                "workload.pattern, or give its traffic to a \"matrix\" step",
                                name));
  }
}

}  // namespace

std::vector<std::string> name_steps(const toml::array& steps, const std::string& path) {
  std::vector<std::string> names;
  for (const toml::node& step : steps) names.push_back(own_name_of(*step.as_table(), path, names));
  for (std::size_t at = 0; at < std::min(names.size(), max_steps + 1); ++at) {
    const Assignment pattern = member_of_step(*steps[at].as_table(), "pattern", path);
    if (pattern.values.empty()) reject(pattern, "this step needs one, as in pattern = \"halo\"");
    if (at == max_steps)
      reject(pattern, fmt::format("a workload may have at most {} steps", max_steps));
    if (!names[at].empty()) continue;
    if (pattern.swept) reject(pattern, "a step whose pattern is swept needs a name");
    const std::string plain = boost::to_lower_copy(name_of(pattern));
    std::string name = plain;
    for (int number = 2; std::ranges::count(names, name) > 0; ++number)
      name = fmt::format("{}-{}", plain, number);
    names[at] = name;
  }
  return names;
}

std::vector<std::string> step_names(const Scenario& scenario) {
  std::vector<std::string> names;
  for (const Assignment& assignment : scenario.settings) {
    const std::optional<std::string> name = step_begun_by(assignment);
    if (!name) continue;
    check_patterns_can_be_steps(assignment);
    names.push_back(*name);
    if (names.size() > max_steps)
      reject(assignment, fmt::format("a workload may have at most {} steps", max_steps));
  }
  return names;
}

void check_step_is_known(const Scenario& scenario, const Assignment& assignment) {
  const std::optional<StepKey> own = split_step_key(assignment.key);
  const bool file_has_steps = std::ranges::any_of(scenario.settings, [&](const Assignment& each) {
    return step_begun_by(each) && each.origin != assignment.origin;
  });
  if (!own || !file_has_steps) return;
  const std::vector<std::string> names = step_names(scenario);
  if (std::ranges::count(names, own->step) > 0) return;
  reject(assignment, fmt::format("there is no step \"{}\"; did you mean \"{}\"?", own->step,
                                 nearest_name(own->step, names)));
}

}  // namespace pollab
