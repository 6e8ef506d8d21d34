#include "pollab/experiments/scenario/environment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <set>
#include <sstream>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

bool is_blank_or_quote(unsigned char letter) {
  return std::isspace(letter) != 0 || letter == '"';
}

}  // namespace

std::string environment_text(const std::vector<std::string>& variables) {
  std::ostringstream text;
  for (const std::string& variable : variables) {
    if (&variable != &variables.front()) text << ' ';
    if (variable.empty() || std::ranges::any_of(variable, is_blank_or_quote)) {
      text << std::quoted(variable);
    } else {
      text << variable;
    }
  }
  return text.str();
}

std::vector<std::string> parse_environment(const std::string& text) {
  std::vector<std::string> variables;
  std::set<std::string> names;
  std::istringstream words{text};
  while (!(words >> std::ws).eof()) {
    std::string& variable = variables.emplace_back();
    if (!(words >> std::quoted(variable))) throw InputError("a quote is not closed");
    const std::string name = variable.substr(0, variable.find('='));
    if (name.empty() || name == variable || std::ranges::any_of(name, is_blank_or_quote) ||
        variable.find('\0') != std::string::npos) {
      throw InputError(fmt::format(
          R"("{:.60}" is not NAME=value; write a list such as ["A=1", "B=x,y"])", variable));
    }
    if (!names.insert(name).second) throw InputError(name + " is set twice; keep one");
  }
  return variables;
}

void declare_environment(SettingList& list, std::vector<std::string>& variables) {
  list.add({.key = std::string{environment_key},
            .kind = SettingKind::text,
            .help = "A list of NAME=value for the program, over the caller's environment. The list "
                    "is one value; a list of such lists is swept.",
            .get = [&variables] { return SettingValue{environment_text(variables)}; },
            .store =
                [&variables](const SettingValue& text) {
                  variables = parse_environment(std::get<std::string>(text));
                }});
}

}  // namespace pollab
