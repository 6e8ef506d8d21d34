#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <sstream>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/job/plugins.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/reference.hpp"

namespace pollab {
namespace {

std::string wrapped(const std::string& text) {
  constexpr std::size_t page_width = 100;
  const std::string margin(5, ' ');
  std::string lines;
  std::string line = margin;
  std::istringstream words{text};
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + 1 + word.size() > page_width) lines += std::exchange(line, margin) + '\n';
  }
  return line == margin ? lines : lines + line + '\n';
}

/// Help is too long for a column, so each subject has a paragraph.
std::string format_glossary(const Table& table) {
  std::string text;
  for (const Line& line : table) {
    text += "  " + line.front().text;
    const auto help = std::ranges::find(line.begin(), line.end() - 1, "help", &Field::name);
    const char* separator = "   ";
    for (auto field = line.begin() + 1; field != line.end(); ++field) {
      if (field == help || field->text.empty()) continue;
      text += fmt::format("{}{}: {}", std::exchange(separator, "; "), field->name, field->text);
    }
    text += '\n' + wrapped(help->text);
  }
  return text;
}

std::string title_of(std::string name) {
  if (name == "mv2") return "MV2 variables";
  name.front() = static_cast<char>(std::toupper(name.front()));
  return name;
}

class ListCommand final : public Command {
  void declare(OptionList& options) override {
    std::vector<std::string> topics;
    for (const ReferenceSection& section : reference_sections()) topics.push_back(section.name);
    options = {
        {"topic", &topic_, "List only these", "TOPIC", false, topics},
        {"--format",
         &format_,
         "How to print them",
         "FORMAT",
         false,
         {"table", "csv", "json", "markdown"}},
        {"--plugin", &plugins_, "Include the strategies of a shared library; repeatable", "FILE"}};
  }

  int run() override {
    if (format_ == "csv" && topic_.empty()) {
      throw InputError(
          "CSV holds one table, so name a topic, as in `pollab list keys --format csv`");
    }
    const auto strategies = load_strategies(plugins_);
    if (format_ == "markdown") {
      std::cout << "# Reference\n\nMade from the program's own declarations, by `pollab list "
                   "--format markdown > docs/reference/keys.md`.\n";
    }
    std::vector<NamedTable> tables;
    for (const ReferenceSection& section : reference_sections()) {
      if (!topic_.empty() && topic_ != section.name) continue;
      const Table& table = tables.emplace_back(section.name, section.tabulate(*strategies)).second;
      const std::string title = title_of(section.name);
      if (format_ == "table") {
        std::cout << title << ". " << section.introduction << '\n'
                  << format_glossary(table) << '\n';
      } else if (format_ == "markdown") {
        std::cout << "\n## " << title << "\n\n"
                  << section.introduction << "\n\n"
                  << format_markdown(table);
      }
    }
    if (format_ == "csv") std::cout << format_csv(tables.front().second);
    if (format_ == "json") std::cout << format_json(tables);
    return exit_success;
  }

  std::string topic_;
  std::string format_ = "table";
  std::vector<std::string> plugins_;
};

}  // namespace

CommandEntry list_command() {
  return {"list", "List the strategies, workloads, profiles, keys and columns",
          std::make_unique<ListCommand>()};
}

}  // namespace pollab
