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

inline void prefetch_bytes(const void* address, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  for (auto line = begin - begin % host_line_bytes; line < begin + bytes; line += host_line_bytes) {
    prefetch_line(reinterpret_cast<const void*>(line));
  }
}

}  // namespace pollab::sim
