// What a rank hands in at MPI_Finalize.
#pragma once

#include <cstring>
#include <string>

#include "pollab/engine/counters.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::mpi {

struct RankReport {
  /// Whether MPI_Pcontrol chose the region that `time` and `counters` cover.
  bool marked = false;
  /// Whether it began that region too, and did not only end it.
  bool started = false;
  Picoseconds time{0};
  Counters counters;
  Footprint footprint;
  Rank node = 0;

  [[nodiscard]] std::string encode() const {
    return {reinterpret_cast<const char*>(this), sizeof *this};
  }
  [[nodiscard]] static RankReport decode(const std::string& bytes) {
    RankReport report;
    if (bytes.size() != sizeof report)
      throw RunError{"the program ran on the MPI library of another version of pollab"};
    std::memcpy(&report, bytes.data(), sizeof report);
    return report;
  }
};

}  // namespace pollab::mpi
