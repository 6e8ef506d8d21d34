// Prefetches that are spread over the work that comes before their use.
//
// A core fetches only a dozen lines at once, and stalls if it is asked for more. So a rank's
// hundred lines are asked for a few at a time, while other ranks run.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "pollab/simmodels/cluster/prefetch.hpp"

namespace pollab::sim {

/// Cache lines, by their distance from some object. They need not stay valid.
using Lines = std::span<const std::int32_t>;

/// Collects the lines of scattered objects.
class LineList {
 public:
  /// A step of prefetching. `finish` pads the list to whole ones.
  static constexpr std::size_t step_lines = 8;
  /// The largest that one instruction can scale by.
  static constexpr std::int64_t unit_bytes = 8;

  explicit LineList(const void* base) : base_line_(line_of(base)) {}

  /// Leaves out what is far from the base, or more than a cache would keep until its use.
  void add(const void* address, std::size_t bytes) {
    if (bytes == 0) return;
    constexpr std::int64_t units_per_line = host_line_bytes / unit_bytes;
    std::int64_t line = (line_of(address) - base_line_) * units_per_line;
    const std::int64_t last =
        (line_of(static_cast<const char*>(address) + bytes - 1) - base_line_) * units_per_line;
    if (line < INT32_MIN || last > INT32_MAX) return;
    if (count_ > 0 && lines_[count_ - 1] == line) line += units_per_line;
    for (; line <= last && count_ < lines_.size(); line += units_per_line)
      lines_[count_++] = static_cast<std::int32_t>(line);
  }
  void add_between(const void* begin, const void* end) {
    add(begin,
        static_cast<std::size_t>(static_cast<const char*>(end) - static_cast<const char*>(begin)));
  }
  void finish(std::vector<std::int32_t>& into) {
    for (; count_ % step_lines != 0; ++count_) lines_[count_] = lines_[count_ - 1];
    into.assign(lines_.data(), lines_.data() + count_);
  }

 private:
  static std::int64_t line_of(const void* address) {
    return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) / host_line_bytes);
  }

  std::int64_t base_line_;
  std::size_t count_ = 0;
  /// Not on the stack, where it would cost every rank another page.
  static inline std::array<std::int32_t, 32 * step_lines> lines_;
};

class PrefetchQueue {
 public:
  /// The lines come from a LineList, and must last until `catch_up` has gone past `due`.
  void add(const void* base, Lines lines, std::uint64_t due);
  /// Call it every few dozen nanoseconds of work.
  void trickle() {
    if (current_.next != nullptr) take_step();
  }
  void catch_up(std::uint64_t due) {
    while (current_.due < due) take_step();
  }

 private:
  struct Order {
    std::uintptr_t base = 0;
    const std::int32_t* next = nullptr;
    const std::int32_t* end = nullptr;
    std::uint64_t due = UINT64_MAX;
  };

  [[gnu::noinline]] void take_step();

  Order current_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::array<Order, 64> waiting_;
};

}  // namespace pollab::sim
