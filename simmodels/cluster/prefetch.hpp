// Thousands of ranks do not fit in the host's caches, so most of a simulation's time would go to
// waiting for memory. Prefetching changes no result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pollab::sim {

inline constexpr std::size_t host_line_bytes = 64;

/// Starts loading the cache line that holds the address, which need not be valid.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // Otherwise GCC finds that a function which only prefetches has no effect, and drops its calls.
  asm volatile("");
}

/// For a line that is needed only after other ranks have run, which would push it out of the
/// first-level cache again.
inline void prefetch_line_for_later(const void* address) {
  __builtin_prefetch(address, 0, 2);
  asm volatile("");
}

/// It may leave out the last line, if the address is not aligned to one.
inline void prefetch_bytes(const void* address, std::size_t bytes) {
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < bytes; offset += host_line_bytes)
    prefetch_line(static_cast<const char*>(address) + offset);
}

}  // namespace pollab::sim
