// What a rank hands in at MPI_Finalize.
#pragma once

#include <cstring>
#include <string>

#include "pollab/engine/counters.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/traffic.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::mpi {

struct RankTotals {
  /// Whether MPI_Pcontrol chose the region that `time` and `counters` cover.
  bool marked = false;
  /// Whether it began that region too, and did not only end it.
  bool started = false;
  Picoseconds time{0};
  Counters counters;
  Footprint footprint;
  Rank node = 0;
};

struct RankReport : RankTotals {
  TrafficCells traffic;

  [[nodiscard]] std::string encode() const {
    const RankTotals totals = *this;
    std::string bytes{reinterpret_cast<const char*>(&totals), sizeof totals};
    for (const TrafficCell& cell : traffic)
      bytes.append(reinterpret_cast<const char*>(&cell), sizeof cell);
    return bytes;
  }
  [[nodiscard]] static RankReport decode(const std::string& bytes) {
    RankTotals totals;
    if (bytes.size() < sizeof totals || (bytes.size() - sizeof totals) % sizeof(TrafficCell) != 0)
      throw RunError{"the program ran on the MPI library of another version of pollab"};
    std::memcpy(&totals, bytes.data(), sizeof totals);
    RankReport report{totals, {}};
    for (std::size_t at = sizeof totals; at < bytes.size(); at += sizeof(TrafficCell))
      std::memcpy(&report.traffic.emplace_back(), bytes.data() + at, sizeof(TrafficCell));
    return report;
  }
};

}  // namespace pollab::mpi
