#include "pollab/launch/working_set.hpp"

namespace pollab::launch {
namespace {

constexpr std::size_t touched_line_bytes = 64;
/// Well under a microsecond's worth, so that a stretch of computation ends on time.
constexpr std::size_t lines_per_step = 16;

}  // namespace

void WorkingSet::step() {
  const std::size_t bytes = memory_.size();
  if (bytes == 0) return;
  // The volatile store keeps the compiler from dropping work whose result nobody reads.
  volatile std::byte* const first = memory_.data();
  std::size_t offset = next_;
  for (std::size_t line = 0; line < lines_per_step; ++line) {
    first[offset] = std::byte{1};
    offset += touched_line_bytes;
    if (offset >= bytes) offset = 0;
  }
  next_ = offset;
}

void WorkingSet::go_round() {
  for (std::size_t done = 0; done < memory_.size(); done += lines_per_step * touched_line_bytes)
    step();
}

}  // namespace pollab::launch
