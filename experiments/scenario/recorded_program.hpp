// A program that workload.command names, as a results folder keeps it.
#pragma once

#include <map>
#include <string>

namespace pollab {

/// Both paths are absolute.
struct RecordedProgram {
  /// Where it was found. It runs from there while it is unchanged, for it may need its neighbours.
  std::string original;
  /// The same file, until a results folder has been read back.
  std::string copy;
};

/// By the word of the command that names each.
using RecordedPrograms = std::map<std::string, RecordedProgram>;

}  // namespace pollab
