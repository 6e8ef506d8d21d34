// What one rank hands back at the end of a workload.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/engine/counters.hpp"
#include "pollab/engine/traffic.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::workloads {

/// In the order of `extra_columns`. A run's value is the mean over the ranks that give one.
enum class Extra : std::uint8_t {
  wake_latency_us,
  overlap_fraction,
  transfer_us,
  compute_us,
  fairness,
  longest_gap_us,
  empty_probes,
  messages_per_second,  ///< Worked out from the totals, and never given by a rank.
};
inline constexpr std::size_t rank_extra_count =
    static_cast<std::size_t>(Extra::messages_per_second);

struct Report {
  struct Totals {
    Rank node = 0;
    Footprint footprint;
    /// Over the timed region. A rank that has none leaves both at zero.
    Counters counters;
    Picoseconds elapsed{0};

    /// The samples that this rank took, their sum, and the payloads that they covered.
    std::uint64_t sample_count = 0;
    Picoseconds timed{0};
    std::uint64_t timed_payloads = 0;
    /// The longest period over which its pauses were spread.
    Picoseconds pause_period{0};

    std::array<std::optional<double>, rank_extra_count> extras;
    /// The size of `traffic`, for `decode`.
    std::size_t traffic_cells = 0;
  };

  Totals totals;
  /// In a very large run, only some ranks keep theirs.
  std::vector<Picoseconds> samples;
  /// For each of the workload's steps, over the timed region.
  std::vector<Picoseconds> step_times;
  /// What it sent in the timed region.
  TrafficCells traffic;

  /// For a process of the same program, so the bytes are the structures' own.
  [[nodiscard]] std::string encode() const;
  /// Throws RunError if the bytes are not a report.
  [[nodiscard]] static Report decode(std::string_view bytes, std::size_t steps = 0);
};

}  // namespace pollab::workloads
