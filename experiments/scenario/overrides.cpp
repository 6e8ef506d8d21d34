#include "pollab/experiments/scenario/overrides.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/judging.hpp"
#include "pollab/experiments/scenario/toml_values.hpp"
#include "pollab/files/shape.hpp"

namespace pollab {
namespace {

/// The text as one TOML value, or else as a bare word.
toml::table word_document(const std::string& text) {
  const std::string line = "value = " + text;
  try {
    toml::table document = find_shape_fault(line) ? toml::table{} : toml::parse(line);
    if (document.size() == 1 && (document["value"].is_array() || scalar_of(*document.get("value"))))
      return document;
  } catch (const toml::parse_error&) {
    // Not TOML, so a bare word.
  }
  return toml::table{{"value", text}};
}

/// The shell takes the quotes out of ["full","targeted"], so bare words are accepted in a list too.
toml::table value_document(const std::string& text) {
  toml::table document = word_document(text);
  if (document["value"].is_array() || !text.starts_with('[') || !text.ends_with(']'))
    return document;
  toml::array words;
  std::istringstream list{text.substr(1, text.size() - 2)};
  for (std::string word; std::getline(list, word, ',');) {
    words.push_back(*word_document(boost::trim_copy(word)).get("value"));
  }
  return toml::table{{"value", words}};
}

}  // namespace

Assignment parse_override(const std::string& text, const std::string& option) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("{0} {1}: expected KEY=VALUE, as in {0} ranks=64", option, text));
  }
  Assignment assignment{.key = boost::trim_copy(text.substr(0, equals)), .origin = option};
  fill_values(assignment, *value_document(boost::trim_copy(text.substr(equals + 1))).get("value"));
  return assignment;
}

void apply_override(Scenario& scenario, const std::string& text) {
  Assignment assignment = parse_override(text);
  if (assignment.key == "plugins") reject(assignment, "use --plugin FILE");
  if (is_judging_key(assignment.key)) return set_judging_key(scenario.judging, assignment);
  if (assignment.key != "name") return override_setting(scenario, std::move(assignment));
  scenario.name = name_of(assignment);
}

void apply_overrides(const SettingList& settings, const std::vector<std::string>& texts,
                     const std::string& which_keys) {
  for (const std::string& text : texts) {
    const Assignment assignment = parse_override(text);
    const Setting* setting = settings.find(assignment.key);
    if (setting == nullptr || assignment.swept)
      reject(assignment, "only " + which_keys + " can be set here, to one value");
    try {
      setting->assign(assignment.values.front());
    } catch (const InputError& error) {
      reject(assignment, error.what());
    }
  }
}

}  // namespace pollab
