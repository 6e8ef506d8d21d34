// The part of a file that a rank sees: the data of a datatype, repeated from a displacement on.
#pragma once

#include <vector>

#include "pollab/mpi/library/datatype.hpp"

namespace pollab::mpi {

/// A position counts the bytes that are visible, and an offset those of the file.
class View {
 public:
  struct Run {
    MPI_Offset offset = 0;
    MPI_Offset bytes = 0;
  };

  /// All of the file.
  View() = default;
  View(MPI_Offset displacement, const Datatype& tile);

  [[nodiscard]] MPI_Offset displacement() const { return displacement_; }
  [[nodiscard]] bool is_empty() const { return has_gaps_ && runs_.empty(); }
  /// As much from `position` on as lies in one piece, up to `most_bytes`.
  [[nodiscard]] Run run_at(MPI_Offset position, MPI_Offset most_bytes) const;
  /// The first position that lies at or beyond `offset`.
  [[nodiscard]] MPI_Offset position_of(MPI_Offset offset) const;

 private:
  void add_runs(const Datatype& type, MPI_Offset offset, std::size_t count);

  MPI_Offset displacement_ = 0;
  MPI_Offset first_byte_ = 0;
  bool has_gaps_ = false;
  MPI_Offset tile_extent_ = 0;
  MPI_Offset tile_bytes_ = 0;
  /// Those of one tile, and the position of each.
  std::vector<Run> runs_;
  std::vector<MPI_Offset> positions_;
};

}  // namespace pollab::mpi
