// The part of a rank's life that its results cover. The rules are those of mpi::Region.
#pragma once

#include "pollab/backends/device/channel/channel.hpp"
#include "pollab/backends/device/simulation/run.hpp"

namespace pollab::device {

class TimedRegion {
 public:
  struct Reading {
    Picoseconds time{0};
    RankTotals totals;
    PacketCounts packets;
  };

  /// It begins open, for a program that has no MPI.
  void mark(Request request, const Reading& now);
  void close(const Reading& now);
  /// MPI_Init has returned, and MPI_Finalize has not been called.
  [[nodiscard]] bool is_within_mpi() const { return has_mpi_ && !is_final_; }
  [[nodiscard]] const RankMeasurement& total() const { return total_; }

 private:
  void open(const Reading& now);

  RankMeasurement total_;
  std::optional<Reading> opened_at_ = Reading{};
  bool has_mpi_ = false;
  bool is_final_ = false;
};

}  // namespace pollab::device
