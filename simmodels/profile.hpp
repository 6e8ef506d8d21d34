// A profile: the costs of one kind of cluster, each with where it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/settings.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab {

enum class Origin : std::uint8_t { measured, fitted, assumed };

[[nodiscard]] std::string_view origin_name(Origin origin);

struct ProfileParameter {
  std::string key;     ///< Dotted, as in "platform.link_latency".
  SettingValue value;  ///< As Setting::parse returns it, ready for Setting::store.
  Origin origin = Origin::assumed;
  std::string source;
  /// Where sources differ, the least and the most that they give.
  std::optional<Range<SettingValue>> range;
};

/// The source of a parameter that a profile was made without. Its value then changes nothing.
inline constexpr std::string_view left_out_source = "the profile leaves it out";

struct Profile {
  std::string name;
  std::string description;
  /// The largest job and message that it was fitted to. Zero if that is not known.
  std::int64_t calibrated_ranks = 0;
  std::int64_t calibrated_bytes = 0;
  /// One for each member of Hardware, in the order of their declarations.
  std::vector<ProfileParameter> parameters;

  /// Throws std::out_of_range if a profile has no such key.
  [[nodiscard]] const ProfileParameter& at(std::string_view key) const;
  [[nodiscard]] ProfileParameter& at(std::string_view key);
  /// The keys of those that it was made without.
  [[nodiscard]] std::vector<std::string> left_out() const;
};

[[nodiscard]] std::vector<std::string> builtin_profile_names();

/// A built-in profile, named in any letter case, or else a file. Throws InputError.
[[nodiscard]] Profile load_profile(const std::string& name_or_path);
/// `file_name` is only for errors.
[[nodiscard]] Profile parse_profile(std::string_view text, const std::string& file_name);
/// TOML that `parse_profile` turns back into the same profile.
[[nodiscard]] std::string format_profile(const Profile& profile);

/// Overwrites all of `config.hardware`, so apply a user's own keys afterwards.
void apply_profile(const Profile& profile, PlatformConfig& config);

}  // namespace pollab
