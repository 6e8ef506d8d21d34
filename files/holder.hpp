// The process that holds a claim. All of this is kept in a file's name, which needs no room on the
// disk and cannot be read half written.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace pollab {

struct Holder {
  pid_t pid = 0;
  /// Tells it from a later process with the same number.
  std::uint64_t start_ticks = 0;
  /// Equal for processes that see each other by the same numbers: one boot, and one container.
  std::string machine;
  /// As in "process 12 of ann on node7".
  std::string description;

  [[nodiscard]] static Holder this_process();
  /// A name that pollab did not write gives a holder on no known machine.
  [[nodiscard]] static Holder from_file_name(const std::string& name);
  [[nodiscard]] std::string file_name() const;

  /// Nothing if it is of another machine.
  [[nodiscard]] std::optional<bool> runs_here() const;
};

}  // namespace pollab
