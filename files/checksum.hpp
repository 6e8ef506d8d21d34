// Checksums of inputs, which results keep so that it stays known what they are of.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace pollab {

/// "xxh128:" and what `cat FILES | xxh128sum` prints. The files may be of any size. Throws
/// InputError if one cannot be read.
[[nodiscard]] std::string checksum_of_files(std::span<const std::filesystem::path> files);

}  // namespace pollab
