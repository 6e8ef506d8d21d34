// The first exchange between a rank and the coordinator: where it runs, and then its place.
#pragma once

#include <chrono>
#include <cstdint>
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
  std::vector<int> cpus;  ///< Those it may use.
  std::chrono::steady_clock::time_point sent;
  /// Its network namespace, beyond which a Handover does not reach.
  std::uint64_t network = 0;

  static Hello from_this_process();
  static Hello from(const ControlMessage& message);
  [[nodiscard]] ControlMessage message() const;
};

struct Locality {
  int socket = -1;  ///< Negative if it is not known, or the rank may roam over several.
  std::vector<std::string> near_adapters;  ///< As libibverbs names them.
};

struct Seat {
  Rank rank = 0;
  int cpu = unpinned;
  int progress_cpu = unpinned;
  bool crowded = false;
  std::chrono::steady_clock::time_point epoch;
  Picoseconds stall_timeout{0};
  /// `cpu`, and others that no other rank is given, for a program's own threads.
  std::vector<int> share;
  Locality locality;
  /// Some of its machine's threads have only a hardware thread to themselves. Ranks are not told.
  bool cores_are_shared = false;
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

}  // namespace pollab::launch
