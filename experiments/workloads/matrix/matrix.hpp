// Who sends how much to whom, as a user's file says. docs/guide/own-workload.md has the formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::workloads {

struct Flow {
  Rank source = 0;
  Rank destination = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;  ///< Of all its messages together.

  /// They differ by a byte at most, and the longer ones come first.
  [[nodiscard]] std::size_t bytes_of(std::uint64_t message) const {
    return bytes / messages + (message < bytes % messages ? 1 : 0);
  }
};

struct Matrix {
  /// Each has at least one message.
  std::vector<Flow> flows;
  /// The least that a job needs.
  Rank ranks = 0;
  std::uint64_t messages = 0;
  std::vector<std::string> notes;

  /// Throws InputError, without the place, if no job could send that.
  void add(std::uint64_t source, std::uint64_t destination, std::uint64_t message_count,
           std::uint64_t bytes);
  /// Throws likewise.
  Rank add_rank(std::uint64_t rank);
};

/// The file itself, or Open MPI's file for each rank if `path` is their folder or their prefix.
/// Throws InputError.
[[nodiscard]] std::vector<std::filesystem::path> files_of_matrix(const std::filesystem::path& path);

/// Throws InputError, which names the file and the line.
[[nodiscard]] Matrix read_matrix(const std::filesystem::path& path);

}  // namespace pollab::workloads
