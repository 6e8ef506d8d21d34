// Runs a user's own job with the recorder loaded into its ranks.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pollab::trace {

/// The ranks' files that the folder holds. None if there is no such folder.
[[nodiscard]] std::vector<std::filesystem::path> rank_files_in(const std::filesystem::path& folder);

/// Returns what a shell would have seen of the command. The folder must be there. Throws InputError
/// if the command cannot be started.
[[nodiscard]] int record_job(std::vector<std::string> command, const std::filesystem::path& folder);

}  // namespace pollab::trace
