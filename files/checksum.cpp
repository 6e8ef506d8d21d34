#include "pollab/files/checksum.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "pollab/files/input.hpp"

namespace pollab {

std::string checksum_of_files(std::span<const std::filesystem::path> files) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (const std::filesystem::path& file : files) {
    stream_input(file, "input", [&](std::string_view piece) {
      XXH3_128bits_update(&state, piece.data(), piece.size());
    });
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace pollab
