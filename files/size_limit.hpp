// `ulimit -f`, which also holds for the files in memory that ranks and simulations share.
#pragma once

#include <cstdint>
#include <string>

namespace pollab {

/// From now on a write past the limit fails with EFBIG, and does not kill this process. A program
/// that it starts is not affected.
void survive_file_size_limit();

/// How many writes have failed in that way, in this process and before it was forked.
[[nodiscard]] int oversized_writes();

/// As in " (`ulimit -f` allows 8192 bytes in a file)". Empty if there is no limit.
[[nodiscard]] std::string mention_file_size_limit();

/// The meaning of an errno from a write, with the limit if that is the cause.
[[nodiscard]] std::string describe_write_error(int error);

/// Throws InputError, with the remedy, if the limit forbids a file in memory of this size.
void check_memory_file_size(std::uint64_t bytes, const std::string& purpose);

}  // namespace pollab
