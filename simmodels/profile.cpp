#include "pollab/simmodels/profile.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <sstream>
#include <utility>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"
#include "pollab/files/shape.hpp"

namespace pollab {
namespace {

constexpr std::int64_t profile_version = 1;
constexpr std::string_view key_prefix = "platform.";
constexpr std::array<std::string_view, 3> origin_names{"measured", "fitted", "assumed"};
/// A profile that was saved without these was fitted without them, so there they cost nothing.
constexpr std::array<std::string_view, 7> optional_costs{
    "block_cost",      "shm_fetch_cost",  "shm_transfer_cost", "shm_doorbell_cost",
    "touch_bandwidth", "cold_call_curve", "cold_probe_curve"};

struct BuiltinProfile {
  std::string_view name;
  std::string_view text;
};

constexpr BuiltinProfile builtin_profiles[] = {
#include "builtin_profiles.inc"
};

const BuiltinProfile* find_builtin(std::string_view name) {
  for (const BuiltinProfile& builtin : builtin_profiles) {
    if (boost::iequals(builtin.name, name)) return &builtin;
  }
  return nullptr;
}

class ProfileReader {
 public:
  explicit ProfileReader(std::string file_name) : file_name_(std::move(file_name)) {
    declare_settings(settings_, scratch_);
  }

  Profile read(const toml::table& file) {
    if (file["version"].value<std::int64_t>() != profile_version) {
      fail(file, "version", fmt::format("a profile must say version = {}", profile_version));
    }
    allow_only(file, {"version", "name", "description", "base", "calibrated_ranks",
                      "calibrated_bytes", "parameters"});
    const Profile base = read_base(file);
    Profile profile{
        .name = field<std::string>(file, "name", std::filesystem::path(file_name_).stem()),
        .description = field<std::string>(file, "description", ""),
        .calibrated_ranks = field<std::int64_t>(file, "calibrated_ranks", base.calibrated_ranks),
        .calibrated_bytes = field<std::int64_t>(file, "calibrated_bytes", base.calibrated_bytes)};

    const toml::table* given = file["parameters"].as_table();
    if (given == nullptr) fail(file, "parameters", "a profile needs a [parameters] table");
    std::vector<std::string> names;
    for (const Setting& setting : settings_.all()) {
      names.push_back(setting.key.substr(key_prefix.size()));
    }
    allow_only(*given, names);

    for (const std::string& name : names) {
      const Setting& setting = *settings_.find(std::string(key_prefix) + name);
      const toml::node* entry = given->get(name);
      if (entry != nullptr) {
        profile.parameters.push_back(read_parameter(*entry, name, setting));
      } else if (!base.parameters.empty()) {
        profile.parameters.push_back(base.at(setting.key));
      } else if (std::ranges::count(optional_costs, name) > 0) {
        profile.parameters.push_back(
            {setting.key, setting.get(), Origin::assumed, "the profile leaves it out"});
      } else {
        fail(*given, name, "it is missing; add it, or take it from a built-in with base = \"edr\"");
      }
    }
    return profile;
  }

 private:
  [[noreturn]] void fail(const toml::node& place, std::string_view key,
                         std::string_view cause) const {
    throw InputError(
        fmt::format("{}:{}: {}: {}", file_name_, place.source().begin.line, key, cause));
  }

  void allow_only(const toml::table& table, const std::vector<std::string>& names) const {
    for (const auto& [key, node] : table) {
      if (std::find(names.begin(), names.end(), key.str()) != names.end()) continue;
      fail(node, key.str(),
           fmt::format("unknown key; did you mean \"{}\"?", nearest_name(key.str(), names)));
    }
  }

  template <class T>
  T field(const toml::table& table, std::string_view key, T if_absent) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) return if_absent;
    if (const auto value = node->value<T>()) return *value;
    fail(*node, key, std::is_integral_v<T> ? "write a whole number" : "write text in quotes");
  }

  [[nodiscard]] Profile read_base(const toml::table& file) const {
    if (!file.contains("base")) return {};
    const auto name = field<std::string>(file, "base", "");
    if (find_builtin(name) != nullptr) return load_profile(name);
    fail(*file.get("base"), "base",
         fmt::format("name a built-in profile: {}", fmt::join(builtin_profile_names(), ", ")));
  }

  [[nodiscard]] ProfileParameter read_parameter(const toml::node& entry, const std::string& name,
                                                const Setting& setting) const {
    const toml::table* table = entry.as_table();
    if (table == nullptr || !table->contains("value")) {
      fail(entry, name, R"(write { value = ..., origin = "assumed", source = "..." })");
    }
    allow_only(*table, {"value", "unit", "origin", "source"});
    if (field<std::string>(*table, "unit", setting.unit) != setting.unit) {
      fail(entry, name,
           setting.unit.empty() ? "leave out `unit`; a time or a size has it inside its value"
                                : fmt::format("the unit must be \"{}\"", setting.unit));
    }
    return {.key = setting.key,
            .value = read_value(*table->get("value"), name, setting),
            .origin = read_origin(*table, name),
            .source = field<std::string>(*table, "source", "")};
  }

  [[nodiscard]] SettingValue read_value(const toml::node& node, const std::string& name,
                                        const Setting& setting) const {
    SettingValue written;
    if (node.is_string()) {
      written = node.as_string()->get();
    } else if (node.is_integer()) {
      written = node.as_integer()->get();
    } else if (node.is_floating_point()) {
      written = node.as_floating_point()->get();
    } else {
      fail(node, name, "the value must be a number or text");
    }
    try {
      setting.assign(written);
      return setting.get();
    } catch (const InputError& error) {
      fail(node, name, error.what());
    }
  }

  [[nodiscard]] Origin read_origin(const toml::table& entry, const std::string& name) const {
    const auto written = field<std::string>(entry, "origin", "");
    for (std::size_t index = 0; index < origin_names.size(); ++index) {
      if (boost::iequals(written, origin_names[index])) return static_cast<Origin>(index);
    }
    fail(entry, name, fmt::format("the origin must be one of {}", fmt::join(origin_names, ", ")));
  }

  std::string file_name_;
  Hardware scratch_;
  SettingList settings_;
};

std::string toml_text(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter{toml::value<std::string>{std::string(text)},
                              toml::format_flags::allow_unicode_strings};
  return out.str();
}

std::string toml_value(const Setting& setting, const SettingValue& value) {
  if (setting.kind == SettingKind::count) return std::to_string(std::get<std::int64_t>(value));
  if (setting.kind != SettingKind::real) return toml_text(setting.show(value));
  const std::string number = fmt::format("{}", std::get<double>(value));
  return setting.unit.empty() ? number : number + ", unit = " + toml_text(setting.unit);
}

Hardware hardware_of(const Profile& profile) {
  Hardware hardware;
  SettingList settings;
  declare_settings(settings, hardware);
  for (const Setting& setting : settings.all()) setting.store(profile.at(setting.key).value);
  return hardware;
}

}  // namespace

std::string_view origin_name(Origin origin) {
  return origin_names.at(static_cast<std::size_t>(origin));
}

const ProfileParameter& Profile::at(std::string_view key) const {
  for (const ProfileParameter& parameter : parameters) {
    if (parameter.key == key) return parameter;
  }
  throw std::out_of_range(fmt::format("a profile has no parameter {}", key));
}

ProfileParameter& Profile::at(std::string_view key) {
  return const_cast<ProfileParameter&>(std::as_const(*this).at(key));
}

std::vector<std::string> builtin_profile_names() {
  std::vector<std::string> names;
  for (const BuiltinProfile& builtin : builtin_profiles) names.emplace_back(builtin.name);
  return names;
}

Profile load_profile(const std::string& name_or_path) {
  if (const BuiltinProfile* builtin = find_builtin(name_or_path)) {
    return parse_profile(builtin->text, std::string(builtin->name));
  }
  if (std::error_code absent; !std::filesystem::exists(name_or_path, absent)) {
    throw InputError(fmt::format("\"{}\" is neither a built-in profile ({}) nor a readable file",
                                 name_or_path, fmt::join(builtin_profile_names(), ", ")));
  }
  return parse_profile(read_input(name_or_path, profile_input), name_or_path);
}

Profile parse_profile(std::string_view text, const std::string& file_name) {
  check_shape(text, file_name);
  try {
    return ProfileReader(file_name).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", file_name, error.source().begin.line, error.description()));
  }
}

std::string format_profile(const Profile& profile) {
  Hardware scratch;
  SettingList settings;
  declare_settings(settings, scratch);

  std::string text = fmt::format(
      "version = {}\nname = {}\ndescription = {}\ncalibrated_ranks = {}\ncalibrated_bytes = {}\n\n"
      "[parameters]\n",
      profile_version, toml_text(profile.name), toml_text(profile.description),
      profile.calibrated_ranks, profile.calibrated_bytes);
  for (const Setting& setting : settings.all()) {
    const ProfileParameter& parameter = profile.at(setting.key);
    text += fmt::format("{} = {{ value = {}, origin = \"{}\", source = {} }}\n",
                        setting.key.substr(key_prefix.size()), toml_value(setting, parameter.value),
                        origin_name(parameter.origin), toml_text(parameter.source));
  }
  return text;
}

void apply_profile(const Profile& profile, PlatformConfig& config) {
  config.hardware = hardware_of(profile);
}

const Hardware& default_hardware() {
  static const Hardware hardware = hardware_of(load_profile("edr"));
  return hardware;
}

}  // namespace pollab
