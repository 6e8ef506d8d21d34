#include "pollab/mpi/io/view.hpp"

#include <algorithm>
#include <numeric>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {

View::View(MPI_Offset displacement, const Datatype& tile)
    : displacement_(displacement),
      first_byte_(displacement + tile.true_bounds().lower),
      has_gaps_(tile.size() == 0 || !tile.is_contiguous(2)),
      tile_extent_(tile.extent()) {
  if (tile.size() == 0) return;
  if (tile.true_bounds().lower < 0 || tile_extent_ <= 0)
    fail(MPI_ERR_TYPE, "a file's datatype needs a positive extent, and no negative displacement");
  if (has_gaps_) add_runs(tile, 0, 1);
}

void View::add_runs(const Datatype& type, MPI_Offset offset, std::size_t count) {
  if (!type.is_contiguous(count)) {
    for (; count > 0; --count, offset += type.extent()) {
      for (const Block& block : type.blocks()) {
        MPI_Offset start = offset + block.offset;
        for (std::size_t repeat = 0; repeat < block.repeats; ++repeat, start += block.stride)
          add_runs(*block.type, start, block.length);
      }
    }
    return;
  }
  const Run run{offset + type.true_bounds().lower, static_cast<MPI_Offset>(count * type.size())};
  if (!runs_.empty() && run.offset < runs_.back().offset)
    fail(MPI_ERR_TYPE, "the displacements of a file's datatype must not decrease");
  if (!runs_.empty() && run.offset == runs_.back().offset + runs_.back().bytes) {
    runs_.back().bytes += run.bytes;
  } else {
    runs_.push_back(run);
    positions_.push_back(tile_bytes_);
  }
  tile_bytes_ += run.bytes;
}

View::Run View::run_at(MPI_Offset position, MPI_Offset most_bytes) const {
  if (runs_.empty()) return {first_byte_ + position, most_bytes};
  const MPI_Offset within = position % tile_bytes_;
  const auto index = static_cast<std::size_t>(std::ranges::upper_bound(positions_, within) -
                                              positions_.begin() - 1);
  const MPI_Offset skipped = within - positions_[index];
  const MPI_Offset tile = displacement_ + position / tile_bytes_ * tile_extent_;
  return {tile + runs_[index].offset + skipped, std::min(runs_[index].bytes - skipped, most_bytes)};
}

MPI_Offset View::position_of(MPI_Offset offset) const {
  if (is_empty() || offset <= first_byte_) return 0;
  if (!has_gaps_) return offset - first_byte_;
  MPI_Offset low = 0;
  MPI_Offset high = ((offset - first_byte_) / tile_extent_ + 1) * tile_bytes_;
  while (low < high) {
    const MPI_Offset middle = std::midpoint(low, high);
    if (run_at(middle, 1).offset < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace pollab::mpi
