// A user's trace, made ready to replay.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace pollab::trace {

struct Trace {
  std::int32_t ranks = 0;
  std::uint64_t events = 0;
  std::string checksum;
  /// What a replay of it leaves out or assumes.
  std::vector<std::string> notes;
  /// What the player reads. It lasts as long as this process.
  std::string prepared_path;
};

/// Takes a folder from `pollab record`, an OTF2 archive or a time-independent trace of SimGrid's.
/// Each is read once in a process. Throws InputError, with the rank and the event, if it is
/// truncated or inconsistent, or has a call that cannot be replayed.
[[nodiscard]] const Trace& prepare_trace(const std::filesystem::path& path);

/// The MPI program that replays a prepared trace, and its arguments.
[[nodiscard]] std::vector<std::string> player_command(const Trace& trace, double compute_scale);

/// Whether it is the file of one rank of a recording.
[[nodiscard]] bool is_rank_file(const std::filesystem::path& path);

}  // namespace pollab::trace
