#include "pollab/experiments/scenario/toml_values.hpp"

#include <algorithm>

namespace pollab {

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
