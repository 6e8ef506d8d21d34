#include "pollab/experiments/scenario/toml_values.hpp"

#include <algorithm>

#include "pollab/experiments/scenario/environment.hpp"

namespace pollab {
namespace {

std::string environment_of(const Assignment& assignment, const toml::array& list) {
  std::vector<std::string> variables;
  for (const toml::node& element : list) {
    if (!element.is_string()) reject(assignment, R"(expected a list such as ["A=1", "B=2"])");
    variables.push_back(element.as_string()->get());
  }
  return environment_text(variables);
}

/// A list is one environment, so it takes a list of lists to sweep.
void fill_environments(Assignment& assignment, const toml::array& list) {
  assignment.swept = list.is_homogeneous(toml::node_type::array);
  if (!assignment.swept) return assignment.values.push_back(environment_of(assignment, list));
  for (const toml::node& element : list)
    assignment.values.emplace_back(environment_of(assignment, *element.as_array()));
}

}  // namespace

std::optional<SettingValue> scalar_of(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* text = node.as_string()) return text->get();
  return std::nullopt;
}

void fill_values(Assignment& assignment, const toml::node& node) {
  const auto add = [&](const toml::node& element) {
    const std::optional<SettingValue> value = scalar_of(element);
    if (!value) reject(assignment, "expected a number, text, true or false, or a list of those");
    assignment.values.push_back(*value);
  };
  const toml::array* list = node.as_array();
  assignment.swept = list != nullptr;
  if (list == nullptr) return add(node);
  if (assignment.key.ends_with(environment_key)) return fill_environments(assignment, *list);
  if (list->empty()) reject(assignment, "the list is empty; give it at least one value");
  for (const toml::node& element : *list) add(element);
}

std::string name_of(const Assignment& assignment) {
  const auto* name = std::get_if<std::string>(&assignment.values.front());
  if (assignment.swept || name == nullptr || name->empty()) {
    reject(assignment, "expected one name in quotes");
  }
  if (std::any_of(name->begin(), name->end(), [](unsigned char c) { return c < ' '; })) {
    reject(assignment, "a name cannot hold a line break or another control character");
  }
  return *name;
}

}  // namespace pollab
