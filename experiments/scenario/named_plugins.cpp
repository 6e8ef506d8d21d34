#include "pollab/experiments/scenario/named_plugins.hpp"

#include <algorithm>
#include <filesystem>

#include "pollab/job/plugins.hpp"

namespace pollab {
namespace {

bool gives_way(const std::string& copy, const std::string& original,
               std::vector<std::string> named) {
  if (std::ranges::count(named, copy) > 0) return false;
  if (std::ranges::count(named, original) > 0) return true;
  named.push_back(copy);
  return !can_load_together(named);
}

void add_once(std::vector<std::string>& paths, const std::string& path) {
  if (std::ranges::count(paths, path) == 0) paths.push_back(path);
}

}  // namespace

std::vector<std::string> add_named_plugins(Scenario& scenario,
                                           const std::vector<std::string>& paths) {
  if (paths.empty()) return {};
  std::vector<std::string> named;
  for (const std::string& path : paths)
    add_once(named, std::filesystem::absolute(path).lexically_normal());

  std::vector<std::string> notes;
  auto copy = scenario.plugins.begin();
  for (auto original = scenario.plugin_originals.begin();
       original != scenario.plugin_originals.end();) {
    if (!gives_way(*copy, *original, named)) {
      ++copy;
      ++original;
      continue;
    }
    notes.push_back("--plugin takes the place of the saved " + *copy + '.');
    copy = scenario.plugins.erase(copy);
    original = scenario.plugin_originals.erase(original);
  }
  for (const std::string& library : named) add_once(scenario.plugins, library);
  return notes;
}

}  // namespace pollab
