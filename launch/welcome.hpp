// The first exchange between a rank and the coordinator: where it runs, and then its place.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "pollab/launch/affinity.hpp"
#include "pollab/launch/message.hpp"
#include "pollab/launch/meter.hpp"
#include "pollab/launch/placement.hpp"

namespace pollab::launch {

/// Tells an outside program which of its descriptors leads to the coordinator.
inline constexpr const char* socket_variable = "POLLAB_SOCKET";

struct Hello {
  std::string machine;
  std::vector<int> cpus;  ///< Those it may use, best first.
  std::chrono::steady_clock::time_point sent;

  static Hello from_this_process();
  static Hello from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message() const;
};

struct Seat {
  Rank rank = 0;
  int cpu = unpinned;
  int progress_cpu = unpinned;
  bool crowded = false;
  std::chrono::steady_clock::time_point epoch;
  Picoseconds stall_timeout{0};
};

struct Welcome {
  Seat seat;
  Placement placement;
  std::string settings;
  /// Only on the simulated device.
  std::optional<Tariff> tariff;

  static Welcome from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message() const;
};

/// Gives every thread a CPU to itself. On a machine where that cannot be done, none is pinned.
[[nodiscard]] std::vector<Seat> assign_seats(const std::vector<Hello>& ranks,
                                             bool progress_threads);

}  // namespace pollab::launch
