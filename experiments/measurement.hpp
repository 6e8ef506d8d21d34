// The figures from one run of a workload.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "pollab/engine/counters.hpp"
#include "pollab/engine/traffic.hpp"
#include "pollab/job/critical_path.hpp"

namespace pollab {

/// So many iterations in a row make one of the samples that a standard error comes from.
inline constexpr std::size_t iterations_per_sample = 8;

/// Who sent to whom in the timed region. Block `b` begins with rank `b * ranks_per_block`.
struct TrafficMap {
  Rank ranks_per_block = 1;
  TrafficCells cells;

  friend bool operator==(const TrafficMap&, const TrafficMap&) = default;
};

struct Measurement {
  double time_us = 0;  ///< Mean per iteration; one way for ping-pong.
  double p99_us = 0;
  /// The standard error of `time_us`, where the workload gives independent samples.
  std::optional<double> standard_error_us;
  double bandwidth_mb_s = 0;
  double cpu_busy_fraction = 0;
  /// Over the timed region, summed over the ranks that take part in it.
  Counters counters;
  /// The length of the timed region, summed over the same ranks.
  std::uint64_t rank_time_ps = 0;
  /// The largest of any rank's.
  Footprint footprint;
  /// The largest sum over the ranks of one node.
  Footprint node_footprint;
  /// Columns that only this workload has, such as "fairness", by name.
  std::map<std::string, double> extras;
  /// Only a device watched the ranks, so what only their library knows is missing, and not zero.
  bool seen_from_device = false;
  /// Of a simulated run with `--explain`.
  std::optional<CriticalPath> critical_path;
  /// It has no cells in results that were saved without it.
  TrafficMap traffic;

  /// Counts one more rank's footprint. `node` sums those of its node so far.
  void add_footprint(const Footprint& rank, Footprint& node) {
    node += rank;
    footprint.raise_to(rank);
    node_footprint.raise_to(node);
  }
};

}  // namespace pollab
