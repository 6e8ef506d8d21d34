// A command line without a shell: its words, its programs, and the ranks that run each.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

/// Expands quotes and variables. Throws InputError if it is empty, or would need a shell.
[[nodiscard]] std::vector<std::string> split_command(const std::string& command);

[[nodiscard]] bool can_run(const std::filesystem::path& path);
/// Looks in PATH, unless the name has a slash. Throws InputError.
[[nodiscard]] std::string find_executable(const std::string& name);

/// One of those in "server : -n 3 client".
struct CommandPart {
  /// Zero if it does not say.
  Rank ranks = 0;
  std::vector<std::string> words;
};

/// Throws InputError if a part has no program, or a bad count.
[[nodiscard]] std::vector<CommandPart> split_into_parts(const std::vector<std::string>& words);
/// Whether that word is the program of its part.
[[nodiscard]] bool begins_part(const std::vector<std::string>& words, std::size_t position);
/// Parts without a count share the rest evenly. Throws InputError if the counts cannot add up.
void share_out_ranks(std::vector<CommandPart>& parts, Rank ranks);

}  // namespace pollab
