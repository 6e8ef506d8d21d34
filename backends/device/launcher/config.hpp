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
  std::string adapter = "generic";
  std::string quirks;
  std::string faults;
  Rank gdb_rank = -1;
  std::string gdb_command = "gdb";
};

inline void declare_settings(SettingList& list, DeviceConfig& config) {
  list.text(
      "device.library", config.library,
      "Another build of the program's MPI library, or of UCX: its prefix, its folder or its "
      "file. \"pollab\" is pollab's own, and empty is the one that the program was linked to.");
  list.choice("device.adapter", config.adapter,
              {{"generic", "A lenient InfiniBand adapter that goes by the name of a ConnectX."},
               {"mlx5", "NVIDIA's ConnectX, on InfiniBand."},
               {"hfi1", "Omni-Path, which takes no inline data."},
               {"bnxt_re", "Broadcom's NetXtreme, on RoCE."},
               {"irdma", "Intel's E810, on RoCE, with no shared receive queue and no atomics."}},
              "Whose limits and habits the adapter has. Its speed is still the profile's.");
  list.text("device.quirks", config.quirks,
            "What is awkward about the site: any of dead_port, partitions, management_device, "
            "unordered, slow_neighbours and few_queue_pairs.");
  list.text("device.faults", config.faults,
            "What goes wrong, and when, as in \"registration:3 lost_datagram:10%\". The others are "
            "call, queue_pair, state_change, repeated_datagram, port_down and death.");
  list.count("device.gdb_rank", config.gdb_rank, {-1, (1 << 20) - 1},
             "The rank that runs under gdb; -1 for none.");
  list.text("device.gdb_command", config.gdb_command,
            "What starts gdb, with any options, as in \"gdb -batch -ex run -ex bt\".");
}

}  // namespace pollab::device
