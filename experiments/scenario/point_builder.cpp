#include "pollab/experiments/scenario/point_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/judging.hpp"
#include "pollab/experiments/scenario/steps.hpp"
#include "pollab/job/plugins.hpp"

namespace pollab {
namespace {

std::string_view last_word(std::string_view key) {
  return key.substr(key.rfind('.') + 1);
}

/// A key in the wrong section is a likelier slip than a misspelling of that section's keys.
std::string nearest_key(const std::string& key, const SettingList& settings) {
  std::vector<std::string> keys = {"name", "plugins", "measure", "tolerance"};
  for (const Setting& setting : settings.all()) keys.push_back(setting.key);
  std::vector<std::string> same_word;
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(same_word),
               [&](const auto& known) { return boost::iequals(last_word(known), last_word(key)); });
  return nearest_name(key, same_word.empty() ? keys : same_word);
}

/// Returns the name under which it is recorded.
std::string record_profile(const std::string& written, const std::string& folder,
                           Scenario& scenario) {
  std::string name = written;
  std::string source = std::filesystem::path(folder) / written;
  for (const std::string& builtin : builtin_profile_names()) {
    if (boost::iequals(builtin, written)) name = source = builtin;
  }
  if (scenario.recorded_profiles.contains(name)) return name;
  if (source != name && !std::filesystem::exists(source)) {
    throw InputError(fmt::format(
        "\"{}\" is not a built-in profile, and there is no file {}; did you mean \"{}\"?", written,
        source, nearest_name(written, builtin_profile_names())));
  }
  scenario.recorded_profiles[name] = load_profile(source);
  return name;
}

void record_platform_file(const std::string& written, const std::string& folder,
                          Scenario& scenario) {
  if (scenario.recorded_platform_files.contains(written)) return;
  const auto path = std::filesystem::current_path() / folder / written;
  if (!std::filesystem::is_regular_file(path)) {
    throw InputError(fmt::format(
        "\"{}\" is not a built-in topology, and there is no file {}; did you mean \"{}\"?", written,
        path.string(), nearest_name(written, {"switch", "fat-tree", "dragonfly"})));
  }
  scenario.recorded_platform_files[written] = path;
}

/// A library is too large to be kept with the results, so they say where it is.
std::string placed_library(const std::string& written, const std::string& folder) {
  if (written.empty() || written == "pollab") return written;
  return (std::filesystem::current_path() / folder / written).lexically_normal();
}

}  // namespace

const Binding* find_binding(const Bindings& bindings, std::string_view key) {
  const auto found = std::find_if(bindings.rbegin(), bindings.rend(), [key](const Binding& each) {
    return each.assignment->key == key;
  });
  return found == bindings.rend() ? nullptr : &*found;
}

PointBuilder::PointBuilder(Scenario& scenario) : strategies_(load_strategies(scenario.plugins)) {
  workload_files_ = scenario.recorded_workload_files;
  defaults_.job.engine.strategies = strategies_.get();
  defaults_.program.plugins = scenario.plugins;
  defaults_.program.recorded = scenario.recorded_programs;
  for (const std::string& name : step_names(scenario)) defaults_.workload.steps.push_back({name});
  // Later copies are of as many steps, and so leave them where the settings expect them.
  point_ = defaults_;
  declare_settings(settings_, point_);

  for (Assignments* list : assignment_lists(scenario)) {
    for (Assignment& assignment : *list) check_assignment(assignment, scenario);
  }
  if (find_assignment(scenario.settings, "platform.profile") == nullptr) {
    record_profile(defaults_.platform.profile, "", scenario);
  }
  for (const auto& [name, profile] : scenario.recorded_profiles) {
    apply_profile(profile, point_.platform);
    hardware_by_profile_[name] = point_.platform.hardware;
  }
}

const Setting& PointBuilder::setting_for(const Assignment& assignment) const {
  if (const Setting* setting = settings_.find(assignment.key)) return *setting;
  if (is_judging_key(assignment.key))
    reject(assignment, "this holds for the whole scenario; put it above the first section");
  const std::string nearest = nearest_key(assignment.key, settings_);
  reject(assignment, fmt::format("no such key; did you mean \"{}\"?{}", nearest,
                                 nearest.find('.') == std::string::npos
                                     ? " In a file, that goes above the first section."
                                     : ""));
}

void PointBuilder::check_assignment(Assignment& assignment, Scenario& scenario) {
  const Setting& setting = setting_for(assignment);
  std::set<SettingValue> seen;
  for (SettingValue& value : assignment.values) {
    try {
      setting.assign(value);
      value = written_form(setting, setting.get());
      if (setting.key == "platform.profile") {
        value = record_profile(point_.platform.profile, assignment.folder, scenario);
      } else if (setting.key == "platform.topology" && point_.platform.topology_is_file()) {
        record_platform_file(point_.platform.topology, assignment.folder, scenario);
      } else if (setting.key == "device.library") {
        value = placed_library(plain_text(value), assignment.folder);
      }
    } catch (const InputError& error) {
      reject(assignment, error.what());
    } catch (const std::filesystem::filesystem_error& error) {
      reject(assignment, "cannot look for that file: " + error.code().message());
    }
    if (!seen.insert(value).second) {
      reject(assignment, fmt::format("{} is in the list twice; to repeat a point, set repetitions",
                                     plain_text(value)));
    }
  }
}

const Point& PointBuilder::build(const Bindings& bindings) {
  point_ = defaults_;
  if (const Binding* profile = find_binding(bindings, "platform.profile")) {
    point_.platform.profile = std::get<std::string>(profile->value());
  }
  point_.platform.hardware = hardware_by_profile_.at(point_.platform.profile);
  for (const Binding& binding : bindings) {
    settings_.find(binding.assignment->key)->assign(binding.value());
  }
  if (find_binding(bindings, "ranks") == nullptr) {
    if (const Rank ranks = ranks_of_workload_file(bindings); ranks > 0) point_.job.ranks = ranks;
  }
  if (const Binding* command = find_binding(bindings, "workload.command")) {
    point_.program.folder = command->assignment->folder;
  }
  return point_;
}

Rank PointBuilder::ranks_of_workload_file(const Bindings& bindings) const {
  for (const char* key : {"workload.trace", "workload.matrix"}) {
    const Binding* name = find_binding(bindings, key);
    const auto file = workload_files_.find(name != nullptr ? plain_text(name->value()) : "");
    if (file != workload_files_.end()) return file->second.ranks;
  }
  return 0;
}

SettingValue written_form(const Setting& setting, const SettingValue& parsed) {
  return setting.kind == SettingKind::duration ? SettingValue{setting.show(parsed)} : parsed;
}

std::optional<double> number_of(const SettingValue& parsed) {
  if (const auto* integer = std::get_if<std::int64_t>(&parsed))
    return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&parsed)) return *real;
  return std::nullopt;
}

}  // namespace pollab
