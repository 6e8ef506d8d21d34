// Mapped memory that leaves nothing behind: none of it has a name in any file system.
#pragma once

#include <cstddef>
#include <utility>

#include "pollab/launch/system.hpp"

namespace pollab::shm {

inline constexpr std::size_t line_bytes = 64;

[[nodiscard]] std::size_t page_bytes();
[[nodiscard]] constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// A store waits for its cache line, and all later stores wait with it, so a stream of small
// messages would run at one line's round trip each. Three things together let the transfers
// overlap: the reader writes to each line that it has read, which takes it from the writer's cache;
// the writer can then prefetch it for the next lap; and a reader that has fallen behind prefetches
// too.
#if defined(__x86_64__)
// The built-in would need to be told of a particular processor, and loops of it get optimised away.
inline void prefetch_to_write(const void* line) {
  asm volatile("prefetchw (%0)" : : "r"(line));
}
inline void prefetch_to_read(const void* line) {
  asm volatile("prefetcht0 (%0)" : : "r"(line));
}
#else
inline void prefetch_to_write(const void* line) {
  __builtin_prefetch(line, 1);
}
inline void prefetch_to_read(const void* line) {
  __builtin_prefetch(line);
}
#endif

/// Zeroed pages, each of which takes memory only once it is touched. Failures are InputErrors.
class Mapping {
 public:
  Mapping() = default;
  /// Of `file`, or private if that is not open.
  Mapping(std::size_t bytes, const launch::Descriptor& file);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::byte* start() const { return start_; }

 private:
  std::byte* start_ = nullptr;
  std::size_t bytes_ = 0;
};

[[nodiscard]] launch::Descriptor create_memory_file(std::size_t bytes);

/// Takes the page faults of shared memory now, so that they do not fall in a timed region.
void touch_pages(const std::byte* start, std::size_t bytes);

}  // namespace pollab::shm
