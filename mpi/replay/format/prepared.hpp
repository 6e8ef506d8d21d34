// The temporary file that the player reads: the events of all ranks, checked and with their
// wildcards settled. Only one build of pollab writes and reads it, so it holds plain structures.
#pragma once

#include <cstdint>

namespace pollab::trace {

/// At the start of the file, and followed by a PreparedRank for each rank.
struct PreparedTrace {
  /// The memory that holds the buffers of any one rank.
  std::uint64_t window_bytes = 0;
  std::uint64_t largest_buffer_bytes = 0;
  /// The recorded run used no tag in the block that begins here. No message has this one.
  std::int32_t spare_tags = 0;
  std::int32_t ranks = 0;

  [[nodiscard]] std::int32_t tag_of_cancelled_sends() const { return spare_tags + 1; }
  /// The rest of the block is for wildcards.
  static constexpr std::int32_t reserved_tags = 2;
  static constexpr std::int32_t tags_in_block = 1 << 20;
};

/// Offsets in the file. Its stretches follow its events, in the order of their addresses.
struct PreparedRank {
  std::uint64_t events_begin = 0;
  std::uint64_t events_end = 0;
  std::uint64_t stretches = 0;
};

/// Addresses of the recorded process that hold buffers, and where the window has them.
struct Stretch {
  std::int64_t address = 0;
  std::int64_t offset = 0;
};

}  // namespace pollab::trace
