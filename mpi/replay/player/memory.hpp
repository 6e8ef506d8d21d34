// The buffers that a replay sends from and receives into. What they hold means nothing, so all
// ranks of a process share one window, and a job of thousands takes the memory of one.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "pollab/mpi/replay/format/prepared.hpp"

namespace pollab::trace {

/// How MPI is told of some bytes.
struct Buffer {
  void* address = nullptr;
  MPI_Datatype type = MPI_BYTE;
  std::int64_t item_bytes = 1;

  [[nodiscard]] int count(std::int64_t bytes) const { return static_cast<int>(bytes / item_bytes); }
};

class Memory {
 public:
  static constexpr int buffered_bytes = std::numeric_limits<int>::max();

  /// Hollow memory is described in engine/hollow.hpp. Throws std::system_error.
  Memory(const PreparedTrace& trace, std::vector<Stretch> stretches, bool is_hollow);

  [[nodiscard]] std::byte* for_buffered_sends() const;

  /// `sizes` has a bit set wherever one of the sizes that will be counted has.
  [[nodiscard]] Buffer buffer(std::int64_t address, std::int64_t sizes, bool is_packed);
  [[nodiscard]] Buffer with_holes(std::int64_t item_bytes);
  [[nodiscard]] void* at(std::int64_t address) const;
  /// For a reduction, which is cut only between items.
  [[nodiscard]] MPI_Datatype item_type(std::int64_t item_bytes);

 private:
  bool is_hollow_;
  std::int64_t window_bytes_;
  std::byte* window_;
  /// For data with holes. The library sends a copy of that, so its address does not matter.
  std::byte* spread_out_;
  std::vector<Stretch> stretches_;
  std::map<std::int64_t, MPI_Datatype> items_;
  std::map<std::int64_t, MPI_Datatype> spread_items_;
};

}  // namespace pollab::trace
