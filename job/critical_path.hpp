// The chain of work and messages that decided how long something took, divided into parts.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

/// `path_part_names` explains each.
enum class PathPart : std::uint8_t {
  wire,
  adapter_queue,
  link_queue,
  retries,
  scan,
  matching_and_copying,
  posting,
  peer_computing,
  computing,
  empty_polls,
  sleeping,
};
inline constexpr std::size_t path_part_count = static_cast<std::size_t>(PathPart::sleeping) + 1;

struct PathPartName {
  PathPart part;
  std::string_view key;     ///< In JSON.
  std::string_view label;   ///< For a heading or a legend.
  std::string_view phrase;  ///< Follows "the time goes to".
};

/// Every part, in order.
[[nodiscard]] std::span<const PathPartName> path_part_names();

struct PathTimes {
  std::array<double, path_part_count> us{};

  double& operator[](PathPart part) { return us[static_cast<std::size_t>(part)]; }
  double operator[](PathPart part) const { return us[static_cast<std::size_t>(part)]; }
  [[nodiscard]] double total_us() const { return std::accumulate(us.begin(), us.end(), 0.0); }
  void add(const PathTimes& other, double weight = 1) {
    for (std::size_t part = 0; part < path_part_count; ++part) us[part] += weight * other.us[part];
  }

  friend bool operator==(const PathTimes&, const PathTimes&) = default;
};

struct PhaseTimes {
  std::string name;  ///< Empty for the time outside any named phase.
  PathTimes parts;

  friend bool operator==(const PhaseTimes&, const PhaseTimes&) = default;
};

struct CriticalPath {
  /// They add up to the run's `time_us`.
  PathTimes parts;
  /// They add up to `parts`. Empty if no rank named a phase.
  std::vector<PhaseTimes> phases;
  Rank slowest_rank = 0;
  /// They add up to that rank's own time.
  PathTimes slowest_rank_parts;

  friend bool operator==(const CriticalPath&, const CriticalPath&) = default;
};

/// The paths that ended on one rank, summed over its timed spans.
struct RankPath {
  struct Phase {
    /// All computation on the path is still `computing`, whoever did it.
    PathTimes parts;
    /// What the rank itself computed, on the path or off it.
    double own_computing_us = 0;
  };

  std::uint64_t spans = 0;
  /// As `RecordedPaths::phase_names`, but it may end sooner.
  std::vector<Phase> phases;
};

struct RecordedPaths {
  /// The first is empty.
  std::vector<std::string> phase_names;
  /// Empty if nothing was recorded.
  std::vector<RankPath> ranks;
};

}  // namespace pollab
