#include "pollab/experiments/scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"

namespace pollab {

std::string plain_text_of(const SettingValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

const Assignment* find_assignment(const Assignments& assignments, std::string_view key) {
  const auto found = std::find_if(assignments.begin(), assignments.end(),
                                  [key](const Assignment& each) { return each.key == key; });
  return found == assignments.end() ? nullptr : &*found;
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
