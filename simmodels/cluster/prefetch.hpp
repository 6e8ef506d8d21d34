// Thousands of ranks do not fit in the host's caches, so most of a simulation's time would go to
// waiting for memory. Prefetching changes no result.
#pragma once

#include <cstddef>

namespace pollab::sim {

/// Starts loading memory that will be needed soon. The address need not be valid.
inline void prefetch_bytes(const void* address, std::size_t bytes) {
  constexpr std::size_t line_bytes = 64;
  for (std::size_t offset = 0; offset < bytes; offset += line_bytes) {
    __builtin_prefetch(static_cast<const char*>(address) + offset);
  }
}

}  // namespace pollab::sim
