#include "pollab/experiments/results/changed_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/results/platform_files.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

bool is_ordinary_file(const std::filesystem::path& path) {
  std::error_code absent;
  return is_regular_file(path, absent);
}

/// A name starts at the scenario's folder, or at the current one if --set gave it.
std::string original_of(const std::string& name, const Scenario& scenario) {
  const std::filesystem::path beside = std::filesystem::path{scenario.folder} / name;
  return is_ordinary_file(beside) ? beside.string() : name;
}

bool file_has_changed(const std::string& original, const std::string& copy) {
  return is_ordinary_file(original) && !same_content(original, copy);
}

bool profile_has_changed(const std::string& original, const Profile& saved) {
  try {
    return !std::ranges::equal(load_profile(original).parameters, saved.parameters, {},
                               &ProfileParameter::value, &ProfileParameter::value);
  } catch (const InputError&) {
    return true;
  }
}

std::size_t hash_of_content(const std::string& path) {
  return std::hash<std::string>{}(read_input(path, saved_input));
}

}  // namespace

std::vector<std::string> notices_of_changed_inputs(const RunRecord& record) {
  const Scenario& scenario = record.scenario;
  std::vector<std::string> notices;
  const auto add = [&](const char* kind, const std::string& original, const char* option) {
    notices.push_back(
        fmt::format("the {0} {1} has changed, and these results are of it as it was saved; a new "
                    "run with {2}{1} takes it as it is now.",
                    kind, original, option));
  };
  for (std::size_t at = 0; at < scenario.plugin_originals.size(); ++at) {
    const std::string& original = scenario.plugin_originals[at];
    if (file_has_changed(original, scenario.plugins[at])) add("plug-in", original, "--plugin ");
  }
  if (!record.backend->capabilities.simulates) return notices;

  for (const SettingValue& value : record.settings.at("platform.profile")) {
    const std::string name = plain_text(value);
    const bool is_builtin = std::ranges::count(builtin_profile_names(), name) > 0;
    const std::string original = is_builtin ? name : original_of(name, scenario);
    if ((is_builtin || is_ordinary_file(original)) &&
        profile_has_changed(original, scenario.recorded_profiles.at(name)))
      add("profile", original, "--set platform.profile=");
  }
  for (const SettingValue& value : record.settings.at("platform.topology")) {
    const auto saved = scenario.recorded_platform_files.find(plain_text(value));
    if (saved == scenario.recorded_platform_files.end()) continue;
    const std::string original = original_of(saved->first, scenario);
    if (file_has_changed(original, saved->second) ||
        (is_ordinary_file(original) &&
         !name_the_same_content(original, saved->second, record.backend)))
      add("platform file", original, "--set platform.topology=");
  }
  return notices;
}

InputWatch::InputWatch(const Scenario& scenario, Backend backend) {
  for (const auto& [name, path] : scenario.recorded_platform_files) {
    watch(path);
    for (const NamedFile& named : files_named_in(path, backend)) watch(named.source);
  }
  for (const auto& [word, program] : scenario.recorded_programs) watch(program.copy);
  // Only the ranks of a program load the plug-ins again.
  if (scenario.recorded_programs.empty()) return;
  for (const std::string& path : scenario.plugins) watch(path);
}

void InputWatch::watch(const std::string& path) {
  if (is_ordinary_file(path))
    files_.push_back({path, std::filesystem::last_write_time(path), hash_of_content(path)});
}

void InputWatch::check() {
  for (Watched& file : files_) {
    std::error_code gone;  // The next run will say so.
    const auto written = std::filesystem::last_write_time(file.path, gone);
    if (gone || written == file.written) continue;
    if (hash_of_content(file.path) != file.content_hash) {
      throw InputError(file.path +
                       " changed while the sweep ran, and its rows must not mix two versions; run "
                       "it again, or finish its folder from the saved copy with `pollab run DIR "
                       "--out DIR --resume`");
    }
    file.written = written;
  }
}

}  // namespace pollab
