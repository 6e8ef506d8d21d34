// Learns from the kernel which memory has lost its pages, so that registrations can be cached.
//
// Wrapping munmap would miss glibc's own calls from free, realloc and heap trimming, and would
// depend on link order and on sanitizers' allocators. A userfaultfd hears of every munmap, mremap,
// madvise, brk and overlapping mmap, whoever makes it, and holds the caller until it has been read.
#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>

#include "pollab/backends/verbs/background.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab::verbs {

/// Does what RDMAV_FORK_SAFE=1 does, for a kernel that cannot promise it, such as one without RDMA.
void keep_pinned_pages_from_children();

class UnmapMonitor {
 public:
  UnmapMonitor();

  /// Why this process can watch nothing, with the remedy. Empty if it can.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  /// Whether `take` will report the loss of any page of `memory`.
  [[nodiscard]] bool watch(ConstBytes memory);
  /// A range that lost its pages. It may be wider than what was lost.
  [[nodiscard]] std::optional<AddressRange> take();

 private:
  void read_event();
  void note_loss(AddressRange range);
  [[nodiscard]] bool change_under_way() const;

  int descriptor_ = -1;
  std::string obstacle_;
  bool watching_ = false;

  std::mutex mutex_;
  // Of fixed size, since the thread that is being held may be inside malloc.
  std::array<AddressRange, 64> losses_;
  std::size_t loss_count_ = 0;

  std::optional<BackgroundThread> reader_;
};

}  // namespace pollab::verbs
