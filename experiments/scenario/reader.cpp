#include "pollab/experiments/scenario/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/judging.hpp"
#include "pollab/experiments/scenario/step_tables.hpp"
#include "pollab/experiments/scenario/toml_values.hpp"
#include "pollab/files/input.hpp"
#include "pollab/files/shape.hpp"

namespace pollab {
namespace {

constexpr std::size_t max_variants = 256;

/// Takes the assignment with this key out of the list.
std::optional<Assignment> take(Assignments& assignments, std::string_view key) {
  const Assignment* found = find_assignment(assignments, key);
  if (found == nullptr) return std::nullopt;
  const Assignment taken = *found;
  assignments.erase(assignments.begin() + (found - assignments.data()));
  return taken;
}

/// Takes out those whose keys begin with `prefix`, and drops it from them.
Assignments take_prefixed(Assignments& assignments, std::string_view prefix) {
  const auto has_prefix = [&](const Assignment& each) { return each.key.starts_with(prefix); };
  Assignments taken;
  std::copy_if(assignments.begin(), assignments.end(), std::back_inserter(taken), has_prefix);
  std::erase_if(assignments, has_prefix);
  for (Assignment& each : taken) each.key.erase(0, prefix.size());
  return taken;
}

class ScenarioReader {
 public:
  explicit ScenarioReader(const std::string& path)
      : path_(path), folder_(std::filesystem::absolute(path).parent_path()) {}

  Scenario read(toml::table document) {
    scenario_.origin = path_;
    scenario_.folder = folder_;
    scenario_.name = std::filesystem::path(path_).stem();
    for (const toml::table* table : repeated(document, "variant")) read_variant(*table);
    for (const toml::table* table : repeated(document, "rule")) read_rule(*table);
    document.erase("variant");
    document.erase("rule");

    scenario_.settings = flatten(document);
    if (const auto name = take(scenario_.settings, "name")) scenario_.name = name_of(*name);
    if (const auto plugins = take(scenario_.settings, "plugins")) read_plugins(*plugins);
    for (const char* key : {"measure", "tolerance"}) {
      if (const auto given = take(scenario_.settings, key))
        set_judging_key(scenario_.judging, *given);
    }
    return scenario_;
  }

 private:
  using Leaves = std::vector<std::pair<std::string, const toml::node*>>;

  [[nodiscard]] std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", path_, node.source().begin.line);
  }

  void collect(const toml::table& table, const std::string& prefix, Leaves& leaves) const {
    for (const auto& [key, node] : table) {
      const std::string dotted = prefix + std::string(key.str());
      if (dotted == "workload.step" && node.is_array_of_tables()) {
        collect_steps(*node.as_array(), leaves);
      } else if (dotted == "workload.step.pattern" && !node.is_table()) {
        throw InputError(place(table) +
                         ": workload.step: begin each one with [[workload.step]], in double "
                         "brackets");
      } else if (const toml::table* inner = node.as_table()) {
        collect(*inner, dotted + ".", leaves);
      } else {
        leaves.emplace_back(dotted, &node);
      }
    }
  }

  void collect_steps(const toml::array& steps, Leaves& leaves) const {
    const std::vector<std::string> names = name_steps(steps, path_);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::string prefix = "workload.step." + names[at] + ".";
      collect(*steps[at].as_table(), prefix, leaves);
      std::erase_if(leaves, [&](const auto& leaf) { return leaf.first == prefix + "name"; });
    }
  }

  /// The table's values under dotted keys, in the order of the file.
  [[nodiscard]] Assignments flatten(const toml::table& table) const {
    Leaves leaves;
    collect(table, "", leaves);
    std::sort(leaves.begin(), leaves.end(), [](const auto& left, const auto& right) {
      return left.second->source().begin < right.second->source().begin;
    });
    Assignments assignments;
    for (const auto& [key, node] : leaves) {
      Assignment assignment{.key = key, .origin = place(*node), .folder = folder_};
      if (node->is_array_of_tables()) {
        reject(assignment, fmt::format("no such section; did you mean [[{}]]?",
                                       nearest_name(key, {"variant", "rule", "workload.step"})));
      }
      // TOML allows both a.b and "a.b".
      if (const Assignment* first = find_assignment(assignments, key)) {
        reject(assignment, "already set at " + first->origin);
      }
      fill_values(assignment, *node);
      assignments.push_back(std::move(assignment));
    }
    return assignments;
  }

  [[nodiscard]] std::vector<const toml::table*> repeated(const toml::table& document,
                                                         std::string_view key) const {
    const toml::node* node = document.get(key);
    if (node == nullptr) return {};
    if (!node->is_array_of_tables()) {
      throw InputError(fmt::format("{0}: {1}: begin each one with [[{1}]], in double brackets",
                                   place(*node), key));
    }
    std::vector<const toml::table*> tables;
    for (const toml::node& element : *node->as_array()) tables.push_back(element.as_table());
    return tables;
  }

  void read_variant(const toml::table& table) {
    Assignments settings = flatten(table);
    const std::optional<Assignment> name = take(settings, "name");
    if (!name)
      throw InputError(place(table) + ": name: this variant needs one, as in name = \"a\"");
    add_variants({name_of(*name), settings}, *name);
  }

  /// A list in a variant makes one variant for each value.
  void add_variants(const Variant& variant, const Assignment& name) {
    const auto list = std::find_if(variant.settings.begin(), variant.settings.end(),
                                   [](const Assignment& each) { return each.swept; });
    if (list == variant.settings.end()) return add_variant(variant, name);
    for (const SettingValue& value : list->values) {
      Variant single = variant;
      Assignment& fixed =
          single.settings[static_cast<std::size_t>(list - variant.settings.begin())];
      fixed.values = {value};
      fixed.swept = false;
      single.name += fmt::format(" {}={}", fixed.key, plain_text(value));
      add_variants(single, name);
    }
  }

  void add_variant(const Variant& variant, const Assignment& name) {
    for (const Variant& earlier : scenario_.variants) {
      if (earlier.name == variant.name) reject(name, "two variants are called " + variant.name);
    }
    if (scenario_.variants.size() == max_variants) {
      reject(name, fmt::format("a scenario may have at most {} variants", max_variants));
    }
    scenario_.variants.push_back(variant);
  }

  void read_rule(const toml::table& table) {
    Assignments rest = flatten(table);
    Rule rule{.when = take_prefixed(rest, "when."),
              .above = take_prefixed(rest, "above."),
              .below = take_prefixed(rest, "below.")};
    if (rule.when.empty() && rule.above.empty() && rule.below.empty()) {
      throw InputError(place(table) +
                       ": rule: needs a condition, as in when.workload.pattern = \"halo\" or "
                       "above.ranks = 1024");
    }
    if (const auto names = take(rule.when, "variant")) rule.variants = variants_named_by(*names);
    if (const std::optional<Assignment> skip = take(rest, "skip")) {
      const bool* flag = std::get_if<bool>(&skip->values.front());
      if (flag == nullptr || skip->swept) reject(*skip, "expected true or false");
      rule.skip = *flag;
    }
    rule.settings = std::move(rest);
    for (const Assignments* singles : {&rule.above, &rule.below, &rule.settings}) {
      for (const Assignment& each : *singles) {
        if (each.swept) reject(each, "in a rule, only a \"when\" condition takes a list");
      }
    }
    scenario_.rules.push_back(std::move(rule));
  }

  [[nodiscard]] std::vector<std::string> variants_named_by(const Assignment& condition) const {
    std::vector<std::string> known;
    for (const Variant& variant : scenario_.variants) known.push_back(variant.name);
    if (known.empty()) known.emplace_back("default");
    std::vector<std::string> names;
    for (const SettingValue& value : condition.values) {
      const std::string& name = names.emplace_back(plain_text(value));
      if (std::find(known.begin(), known.end(), name) != known.end()) continue;
      reject(condition, fmt::format("there is no variant \"{}\"; did you mean \"{}\"?", name,
                                    nearest_name(name, known)));
    }
    return names;
  }

  void read_plugins(const Assignment& plugins) {
    for (const SettingValue& value : plugins.values) {
      const auto* path = std::get_if<std::string>(&value);
      if (path == nullptr) reject(plugins, "expected paths in quotes");
      const std::filesystem::path library = std::filesystem::path(folder_) / *path;
      scenario_.plugins.push_back(library.lexically_normal());
    }
  }

  std::string path_;
  std::string folder_;
  Scenario scenario_;
};

std::string line_of(std::string_view text, std::size_t number) {
  std::istringstream lines{std::string(text)};
  std::string line;
  for (std::size_t at = 0; at < number; ++at) std::getline(lines, line);
  std::erase_if(line, [](unsigned char c) { return c < ' '; });
  return line.substr(0, 200);
}

}  // namespace

Scenario parse_scenario(std::string_view text, const std::string& path) {
  check_shape(text, path);
  try {
    return ScenarioReader{path}.read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw InputError(
        fmt::format("{}:{}: not valid TOML (UTF-8, with text in straight quotes): "
                    "{}\n    {}",
                    path, line, error.description(), line_of(text, line)));
  }
}

Scenario read_scenario(const std::string& path) {
  return parse_scenario(read_input(path, scenario_input), path);
}

}  // namespace pollab
