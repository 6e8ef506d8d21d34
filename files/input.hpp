// Every file that pollab reads comes through here, and these are its limits.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace pollab {

struct InputKind {
  /// As in "cannot read the scenario".
  std::string_view name;
  std::size_t max_mib = 0;
  /// Only what is read once can come from a pipe or a device.
  bool may_be_piped = false;
};

inline constexpr InputKind scenario_input{"scenario", 1, true};
inline constexpr InputKind profile_input{"profile", 1, true};
inline constexpr InputKind osu_log_input{"OSU log", 16, true};
inline constexpr InputKind readings_input{"readings", 16, true};
inline constexpr InputKind platform_input{"platform file", 64};
inline constexpr InputKind record_input{"record", 64};
inline constexpr InputKind journal_input{"rows", 1024};
/// What a results folder keeps a copy of, such as a program or a plug-in.
inline constexpr InputKind saved_input{"input", 2048};

/// The most brackets or elements inside one another, and the most parts of a dotted key.
inline constexpr std::size_t max_nesting = 32;
/// The most members of one JSON object, and the most keys in a TOML file.
inline constexpr std::size_t max_members = 10'000;

/// The whole file. Throws InputError, which names it, if it cannot be read, is past its limit, or
/// is a pipe that nobody writes to.
[[nodiscard]] std::string read_input(const std::filesystem::path& path, const InputKind& kind);

/// Hands over an ordinary file of any size, piece by piece. `name` is as in InputKind.
void stream_input(const std::filesystem::path& path, std::string_view name,
                  const std::function<void(std::string_view piece)>& take);

}  // namespace pollab
