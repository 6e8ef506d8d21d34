#include "pollab/backends/verbs/unmap_monitor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <infiniband/verbs.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "pollab/backends/verbs/mappings.hpp"

namespace pollab::verbs {
namespace {

// From Linux 5.7 and 5.11. A cluster's headers are often older than its kernel.
constexpr int uffd_user_mode_only = 1;
constexpr std::uint64_t uffd_write_protect_mode = 2;
constexpr std::uint64_t uffd_features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                                        UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_PAGEFAULT_FLAG_WP;

// A forked child must drop the descriptor. While any copy is open the kernel holds this process's
// munmap calls, even after the monitor has gone and nobody reads them.
std::atomic<int> descriptor_to_drop{-1};

void drop_descriptor() {
  const int descriptor = descriptor_to_drop.exchange(-1);
  if (descriptor >= 0) close(descriptor);
}

/// Returns -1 and sets errno on failure.
int open_userfaultfd() {
  // Without root only the user-mode kind is allowed. It is enough, since no fault is ever handled.
  const auto descriptor =
      static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | uffd_user_mode_only));
  uffdio_api api{.api = UFFD_API, .features = uffd_features};
  if (descriptor < 0) return descriptor;
  // Some kernels accept a feature that they lack, and only leave it out of the answer.
  if (ioctl(descriptor, UFFDIO_API, &api) == 0 && (api.features & uffd_features) == uffd_features)
    return descriptor;
  close(descriptor);
  errno = ENOTSUP;
  return -1;
}

/// A file's pages can be taken by another process, and read-only pages are replaced when first
/// written; neither raises an event.
bool reports_every_loss(const Mapping& mapping) {
  return mapping.is_writable && mapping.is_private_and_anonymous;
}

}  // namespace

void keep_pinned_pages_from_children() {
  ibv_fork_init();
}

UnmapMonitor::UnmapMonitor() {
  if (ibv_is_fork_initialized() == IBV_FORK_DISABLED) {
    obstacle_ =
        "a fork could take pinned pages from this process: use a newer Linux, or export "
        "RDMAV_FORK_SAFE=1";
    return;
  }
  descriptor_ = open_userfaultfd();
  if (descriptor_ < 0) {
    obstacle_ = fmt::format(
        "userfaultfd cannot report unmapped memory ({}): use Linux 5.11 or later on x86-64, and in "
        "a "
        "container allow that system call",
        std::strerror(errno));
    return;
  }
  int none = -1;
  if (!descriptor_to_drop.compare_exchange_strong(none, descriptor_)) {
    close(descriptor_);
    obstacle_ = "another rank of this process is watching its memory: give each rank a process";
    return;
  }
  [[maybe_unused]] static const int installed = pthread_atfork(nullptr, nullptr, drop_descriptor);
  // The thread itself closes the descriptor: as it exits it frees memory, and nobody would read
  // that.
  reader_.emplace(
      descriptor_,
      [this] {
        read_event();
        return std::nullopt;
      },
      drop_descriptor);
}

bool UnmapMonitor::watch(ConstBytes memory) {
  if (!reader_) return false;
  // Watching part of a mapping would split it, and the program's mremap of the whole would fail.
  const std::vector<Mapping> mappings = mappings_around(memory);
  if (mappings.empty() || !std::ranges::all_of(mappings, reports_every_loss)) return false;
  const std::uintptr_t begin = mappings.front().range.begin;
  // Nothing is ever write-protected, so in this mode page faults go on as usual.
  uffdio_register request{.range = {begin, mappings.back().range.end - begin},
                          .mode = uffd_write_protect_mode};
  if (ioctl(descriptor_, UFFDIO_REGISTER, &request) != 0) return false;
  watching_ = true;
  return true;
}

std::optional<AddressRange> UnmapMonitor::take() {
  if (!watching_) return std::nullopt;
  // While one thread's munmap waits to be read, another can already map the same address again.
  while (change_under_way()) std::this_thread::yield();
  const std::lock_guard lock{mutex_};
  if (loss_count_ == 0) return std::nullopt;
  return losses_[--loss_count_];
}

// The kernel refuses even an empty request with EAGAIN for as long as an event is outstanding.
bool UnmapMonitor::change_under_way() const {
  uffdio_zeropage nothing{};
  return ioctl(descriptor_, UFFDIO_ZEROPAGE, &nothing) != 0 && errno == EAGAIN;
}

void UnmapMonitor::read_event() {
  // The read lets the unmapping thread go, so the lock that keeps it out of `take` comes first.
  const std::lock_guard lock{mutex_};
  uffd_msg event{};
  if (read(descriptor_, &event, sizeof event) != sizeof event) return;
  if (event.event == UFFD_EVENT_REMAP) {
    note_loss({event.arg.remap.from, event.arg.remap.from + event.arg.remap.len});
  } else {
    note_loss({event.arg.remove.start, event.arg.remove.end});
  }
}

void UnmapMonitor::note_loss(AddressRange range) {
  if (loss_count_ < losses_.size()) {
    losses_[loss_count_++] = range;
    return;
  }
  AddressRange& last = losses_.back();
  last = {std::min(last.begin, range.begin), std::max(last.end, range.end)};
}

}  // namespace pollab::verbs
