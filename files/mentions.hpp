// Tells programs and libraries apart by a name that they hold.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>

namespace pollab {

/// False too if the file cannot be read.
[[nodiscard]] inline bool file_mentions(const std::filesystem::path& file, std::string_view text) {
  std::ostringstream content;
  content << std::ifstream{file, std::ios::binary}.rdbuf();
  return content.view().find(text) != std::string_view::npos;
}

}  // namespace pollab
