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

constexpr std::int64_t profile_version = 2;
constexpr std::string_view key_prefix = "platform.";
constexpr std::array<std::string_view, 3> origin_names{"measured", "fitted", "assumed"};
/// Older than the others that a profile of version 1 may lack, so its built-in ones have them.
constexpr std::array<std::string_view, 4> optional_costs{"block_cost", "shm_fetch_cost",
                                                         "shm_transfer_cost", "shm_doorbell_cost"};

constexpr std::string_view optional_in_any_version = "basic_block_cost";

struct BuiltinProfile {
  std::string_view name;
  std::string_view text;
};

constexpr BuiltinProfile builtin_profiles[] = {
#include "builtin_profiles.inc"
};

/// What `base` means in a file of version 1, whose own costs were set against these.
constexpr BuiltinProfile version_1_profiles[] = {
#include "version_1_profiles.inc"
};

const BuiltinProfile* find_builtin(std::string_view name,
                                   std::span<const BuiltinProfile> among = builtin_profiles) {
  for (const BuiltinProfile& builtin : among) {
    if (boost::iequals(builtin.name, name)) return &builtin;
  }
  return nullptr;
}

bool version_1_may_lack(const std::string& name) {
  const std::string_view complete = version_1_profiles[0].text;
  return std::ranges::count(optional_costs, name) > 0 ||
         complete.find("\n" + name + " = ") == std::string_view::npos;
}

class ProfileReader {
 public:
  explicit ProfileReader(std::string file_name) : file_name_(std::move(file_name)) {
    declare_settings(settings_, scratch_);
  }

  Profile read(const toml::table& file) {
    version_ = file["version"].value_or<std::int64_t>(0);
    if (version_ < 1 || version_ > profile_version) {
      fail(file, "version",
           fmt::format("a profile must say version = {}, or 1 if it is that old", profile_version));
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
      } else if (name == optional_in_any_version || (version_ == 1 && version_1_may_lack(name))) {
        profile.parameters.push_back(
            {setting.key, setting.get(), Origin::assumed, std::string{left_out_source}});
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
    const BuiltinProfile* old = version_ == 1 ? find_builtin(name, version_1_profiles) : nullptr;
    if (old != nullptr) return parse_profile(old->text, std::string(old->name));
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
    allow_only(*table, {"value", "unit", "origin", "source", "range"});
    if (field<std::string>(*table, "unit", setting.unit) != setting.unit) {
      fail(entry, name,
           setting.unit.empty() ? "leave out `unit`; a time or a size has it inside its value"
                                : fmt::format("the unit must be \"{}\"", setting.unit));
    }
    const SettingValue value = read_value(*table->get("value"), name, setting);
    return {.key = setting.key,
            .value = value,
            .origin = read_origin(*table, name),
            .source = field<std::string>(*table, "source", ""),
            .range = read_range(table->get("range"), name, setting, value)};
  }

  [[nodiscard]] std::optional<Range<SettingValue>> read_range(const toml::node* node,
                                                              const std::string& name,
                                                              const Setting& setting,
                                                              const SettingValue& value) const {
    if (node == nullptr) return std::nullopt;
    if (setting.kind == SettingKind::text) fail(*node, name, "a curve has no range; leave it out");
    const toml::array* ends = node->as_array();
    if (ends == nullptr || ends->size() != 2) fail(*node, name, "write range = [LEAST, MOST]");
    Range<SettingValue> range{read_value((*ends)[0], name, setting),
                              read_value((*ends)[1], name, setting)};
    if (value < range.minimum || range.maximum < value)
      fail(*node, name, "the value lies outside its range; widen the range, or leave it out");
    return range;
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
  std::int64_t version_ = 0;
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
  return fmt::format("{}", std::get<double>(value));
}

std::string toml_entry(const Setting& setting, const ProfileParameter& parameter) {
  std::string text = "value = " + toml_value(setting, parameter.value);
  if (!setting.unit.empty()) text += ", unit = " + toml_text(setting.unit);
  if (parameter.range) {
    text += fmt::format(", range = [{}, {}]", toml_value(setting, parameter.range->minimum),
                        toml_value(setting, parameter.range->maximum));
  }
  return fmt::format("{{ {}, origin = \"{}\", source = {} }}", text, origin_name(parameter.origin),
                     toml_text(parameter.source));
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

std::vector<std::string> Profile::left_out() const {
  std::vector<std::string> keys;
  for (const ProfileParameter& parameter : parameters) {
    if (parameter.source == left_out_source) keys.push_back(parameter.key);
  }
  return keys;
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
    text += fmt::format("{} = {}\n", setting.key.substr(key_prefix.size()),
                        toml_entry(setting, profile.at(setting.key)));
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
