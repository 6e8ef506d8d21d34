#include "pollab/experiments/tune/scenario_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <sstream>

#include "pollab/experiments/scenario/environment.hpp"
#include "pollab/experiments/slurm/shell.hpp"

namespace pollab::tune {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view step_prefix = "workload.step.";

// Paths.

fs::path absolute_place(const std::string& folder, const std::string& name) {
  return (fs::current_path() / folder / name).lexically_normal();
}

bool exists_in(const std::string& folder, const std::string& name) {
  std::error_code absent;
  return !name.empty() && fs::exists(absolute_place(folder, name), absent);
}

/// The program starts at the scenario's folder, and a file among its arguments at the current one.
std::string placed_command(const std::string& written, const std::string& folder) {
  const std::string command = boost::trim_copy(written);
  std::vector<std::string> words{command};
  if (command.find_first_of("'\"\\") == std::string::npos)
    boost::split(words, command, [](char letter) { return letter == ' '; });
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (words[at].find_first_of("./") != std::string::npos && exists_in("", words[at]))
      words[at] = shell_word(absolute_place("", words[at]));
  }
  const bool is_quoted = command.starts_with('"') || command.starts_with('\'');
  const std::string program = is_quoted ? command.substr(1, command.find(command[0], 1) - 1)
                                        : command.substr(0, command.find_first_of(" \t"));
  if (program.find('/') != std::string::npos && program.find_first_of("/$~") != 0) {
    words.front().erase(0, command.starts_with("./") ? 2 : 0);
    words.front().insert(0, shell_word(absolute_place(folder, "")));
  }
  return fmt::to_string(fmt::join(words, " "));
}

bool may_name_file(const std::string& key, const std::string& text) {
  const auto is_among = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](const auto& name) { return boost::iequals(name, text); });
  };
  if (key == "platform.profile") return !is_among(builtin_profile_names());
  if (key == "platform.topology") return !is_among({"switch", "fat-tree", "dragonfly"});
  return key.ends_with(".trace") || key.ends_with(".matrix") || text.find('/') != std::string::npos;
}

// Values.

std::string toml_text(const SettingValue& value) {
  std::ostringstream text;
  std::visit(
      [&](const auto& plain) {
        text << toml::toml_formatter{toml::value{plain}, toml::format_flags::allow_unicode_strings};
      },
      value);
  return text.str();
}

template <class Items, class Write>
std::string toml_list(const Items& items, Write write) {
  std::vector<std::string> texts;
  for (const auto& item : items) texts.push_back(write(item));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string toml_value(const Assignment& assignment, const SettingValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return toml_text(value);
  if (assignment.key == environment_key) return toml_list(parse_environment(*text), toml_text);
  if (assignment.key == "workload.command")
    return toml_text(placed_command(*text, assignment.folder));
  const bool is_file = may_name_file(assignment.key, *text) && exists_in(assignment.folder, *text);
  return toml_text(is_file ? absolute_place(assignment.folder, *text).string() : *text);
}

/// Only a step's name can hold what a bare key cannot.
std::string toml_key(const std::string& key) {
  const bool is_bare = std::ranges::all_of(key, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  });
  return is_bare ? key : toml_text(key);
}

std::string toml_line(const std::string& key, const Assignment& assignment) {
  const auto write = [&](const SettingValue& value) { return toml_value(assignment, value); };
  const bool is_list = assignment.swept || assignment.values.size() > 1;
  return fmt::format("{} = {}\n", toml_key(key),
                     is_list ? toml_list(assignment.values, write) : write(assignment.values[0]));
}

// Tables.

/// The heading of the table that holds the key, and the key within it.
std::pair<std::string, std::string> table_of(const std::string& key) {
  if (key.starts_with(step_prefix)) {
    const std::size_t dot = key.find('.', step_prefix.size());
    const std::string step = key.substr(step_prefix.size(), dot - step_prefix.size());
    return {"\n[[workload.step]]\nname = " + toml_text(step) + '\n', key.substr(dot + 1)};
  }
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) return {"", key};
  return {"\n[" + key.substr(0, dot) + "]\n", key.substr(dot + 1)};
}

std::string format_settings(const Assignments& settings) {
  std::vector<std::pair<std::string, std::string>> tables{{"", ""}};
  for (const Assignment& assignment : settings) {
    const auto [heading, key] = table_of(assignment.key);
    auto table = std::ranges::find(tables, heading, &std::pair<std::string, std::string>::first);
    if (table == tables.end()) table = tables.emplace(table, heading, "");
    table->second += toml_line(key, assignment);
  }
  std::string text;
  for (const auto& [heading, lines] : tables) text += heading + lines;
  return text;
}

std::string format_rule(const Rule& rule) {
  std::string text = "\n[[rule]]\n";
  const auto add = [&](const std::string& prefix, const Assignments& assignments) {
    for (const Assignment& each : assignments) text += toml_line(prefix + each.key, each);
  };
  add("when.", rule.when);
  add("above.", rule.above);
  add("below.", rule.below);
  // Its only condition was the variant that has become the scenario.
  if (rule.when.empty() && rule.above.empty() && rule.below.empty())
    text += "when.variant = \"default\"\n";
  if (rule.skip) text += "skip = true\n";
  add("", rule.settings);
  return text;
}

}  // namespace

std::string as_comment(const std::string& text) {
  std::string comment;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    std::erase_if(line, [](unsigned char letter) { return std::iscntrl(letter) != 0; });
    comment += line.empty() ? "#\n" : "# " + line + '\n';
  }
  return comment;
}

std::string format_scenario(const Scenario& scenario, const std::string& comment) {
  std::string text = as_comment(comment) + "name = " + toml_text(scenario.name) + '\n';
  const Judging& judging = scenario.judging;
  if (!judging.measures.empty())
    text += "measure = " + toml_list(judging.measures, toml_text) + '\n';
  if (judging.tolerance != Judging{}.tolerance)
    text += fmt::format("tolerance = \"{:g}%\"\n", 100 * judging.tolerance);
  if (!scenario.plugins.empty()) {
    const auto placed = [](const std::string& path) {
      return toml_text(absolute_place("", path).string());
    };
    text += "plugins = " + toml_list(scenario.plugins, placed) + '\n';
  }
  text += format_settings(scenario.settings);
  for (const Rule& rule : scenario.rules) {
    if (rule.skip || !rule.settings.empty()) text += format_rule(rule);
  }
  return text;
}

}  // namespace pollab::tune
