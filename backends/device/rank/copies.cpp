// A library's copies cost what the profile says. They run in the C library, where no block is
// counted.
#include <cstddef>
#include <cstring>

#include "pollab/backends/device/rank/runtime.hpp"
#include "pollab/backends/device/rank/thread.hpp"

extern "C" {
/// The C library's `memmove`, under a name that has no stand-in.
void* pollab_move_bytes(void* to, const void* from, std::size_t bytes,
                        std::size_t room) asm("__memmove_chk");
// The linker's marks of this library's own code.
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];
[[gnu::visibility("hidden")]] extern const char __etext[];
}

namespace pollab::device::rank {
namespace {

void* copy_for(const void* caller, void* to, const void* from, std::size_t bytes) {
  // Shorter ones are headers and names, which a compiler may as well have copied inline.
  constexpr std::size_t least_bytes = 256;
  // Clang folds the call into `memmove`, and so into this function, if it knows that there is room.
  std::size_t room = bytes;
  asm("" : "+r"(room));
  pollab_move_bytes(to, from, bytes, room);
  if (bytes < least_bytes || !is_simulated() || this_thread->library_depth == 0) return to;
  if (caller >= __ehdr_start && caller < __etext) return to;
  const double cost_ps = static_cast<double>(bytes) * channel().setup.costs.copied_byte_ps;
  if (cost_ps == 0) return to;
  const Call call;
  spend(sim::Activity::copying, Picoseconds{static_cast<std::int64_t>(cost_ps)});
  return to;
}

}  // namespace
}  // namespace pollab::device::rank

POLLAB_STAND_IN void* memcpy(void* to, const void* from, std::size_t bytes) noexcept {
  return pollab::device::rank::copy_for(__builtin_return_address(0), to, from, bytes);
}

POLLAB_STAND_IN void* memmove(void* to, const void* from, std::size_t bytes) noexcept {
  return pollab::device::rank::copy_for(__builtin_return_address(0), to, from, bytes);
}
