// The folder that `pollab record` writes: for each rank a file with one line of text, its events,
// and eight bytes of XXH3 over all that, lowest first.
#pragma once

#include <string>
#include <string_view>

namespace pollab::trace {

inline constexpr int recording_version = 1;

/// With the version, the rank, the number of ranks, and a number that all files of a run share.
inline constexpr const char* recording_title = "pollab recording %d, rank %d of %d, run %llx";

// How `pollab record` tells the ranks.
inline constexpr const char* folder_variable = "POLLAB_RECORD_FOLDER";
inline constexpr const char* run_variable = "POLLAB_RECORD_RUN";

inline constexpr std::string_view rank_file_prefix = "rank-";
inline constexpr std::string_view rank_file_extension = ".events";

[[nodiscard]] inline std::string rank_file_name(int rank) {
  return std::string{rank_file_prefix} + std::to_string(rank) + std::string{rank_file_extension};
}

}  // namespace pollab::trace
