// A file that an input names, and that a saved copy of the input needs beside it.
#pragma once

#include <filesystem>

namespace pollab {

struct NamedFile {
  std::filesystem::path source;
  /// Relative to the folder of the input's copy, and below it.
  std::filesystem::path place;
};

}  // namespace pollab
