#include "pollab/experiments/scenario/judging.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

std::vector<std::string> read_measure_names(const Assignment& assignment) {
  std::vector<std::string> names;
  for (const SettingValue& value : assignment.values) {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) reject(assignment, "expected a column's name in quotes, as in \"p99_us\"");
    std::vector<std::string> words;
    boost::split(words, *text, [](char letter) { return letter == ','; });
    for (const std::string& word : words) {
      std::string name = boost::trim_copy(word);
      if (!name.starts_with("step.")) boost::to_lower(name);  // A step's name is the user's own.
      if (name.empty()) reject(assignment, "a name is empty; give a column's, as in \"p99_us\"");
      if (std::ranges::count(names, name) > 0) reject(assignment, name + " is named twice");
      names.push_back(name);
    }
  }
  return names;
}

double read_tolerance(const Assignment& assignment) {
  const std::string text = boost::trim_copy(plain_text(assignment.values.front()));
  // A bare 1 could mean 1% or 100%.
  if (assignment.swept || (!text.ends_with('%') && text != "0"))
    reject(assignment, "write one percentage, such as \"1%\"");
  const Setting percent{.kind = SettingKind::real, .unit = "%", .maximum = 100};
  try {
    return std::get<double>(percent.parse(text)) / 100;
  } catch (const InputError& error) {
    reject(assignment, error.what());
  }
}

}  // namespace

bool is_judging_key(std::string_view key) {
  return key == "measure" || key == "tolerance";
}

void set_judging_key(Judging& judging, const Assignment& assignment) {
  if (assignment.key == "tolerance") {
    judging.tolerance = read_tolerance(assignment);
    return;
  }
  judging.measures = read_measure_names(assignment);
  judging.origin = assignment.origin;
}

}  // namespace pollab
