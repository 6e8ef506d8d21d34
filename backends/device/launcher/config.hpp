// The "device." keys.
#pragma once

#include <string>
#include <string_view>

#include "pollab/engine/settings.hpp"

namespace pollab::device {

/// The value of `device.library` that names no folder, but pollab's MPI library.
inline constexpr std::string_view own_engine_name = "pollab";

struct DeviceConfig {
  std::string library;
  Rank gdb_rank = -1;
  std::string gdb_command = "gdb";
};

inline void declare_settings(SettingList& list, DeviceConfig& config) {
  list.text(
      "device.library", config.library,
      "Another build of the program's MPI library, or of UCX: its prefix, its folder or its "
      "file. \"pollab\" is pollab's own, and empty is the one that the program was linked to.");
  list.count("device.gdb_rank", config.gdb_rank, {-1, (1 << 20) - 1},
             "The rank that runs under gdb; -1 for none.");
  list.text("device.gdb_command", config.gdb_command,
            "What starts gdb, with any options, as in \"gdb -batch -ex run -ex bt\".");
}

}  // namespace pollab::device
