// What follows from a collective's event.
#pragma once

#include <cstdint>
#include <string_view>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

/// As in "MPI_Allreduce".
[[nodiscard]] std::string_view name_of(Operation operation);
[[nodiscard]] bool has_root(Operation operation);
/// Whether each member's block has a size of its own.
[[nodiscard]] bool is_irregular(Operation operation);

struct CollectiveShape {
  std::int64_t input_bytes = 0;
  std::int64_t result_bytes = 0;
  /// How many numbers the event's list must have.
  std::int64_t blocks = 0;
};

/// On member `self` of `size`. Flag::in_place does not change it.
[[nodiscard]] CollectiveShape shape_of(const Event& collective, std::int32_t size,
                                       std::int32_t self);

}  // namespace pollab::trace
