#include "pollab/simmodels/cluster/host_heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <limits>

namespace pollab::sim {
namespace {

/// The most that M_MMAP_THRESHOLD may be.
constexpr int largest_heap_block_bytes = 32 << 20;
constexpr std::size_t huge_page_bytes = 2 << 20;

// A wake-up touches a rank that has lain idle for long, and with small pages each of its parts
// would miss the TLB too. The heap has no switch for this, but the advice outlasts a block that is
// freed.
void grow_heap_in_huge_pages(std::size_t bytes) {
  mallopt(M_MMAP_MAX, 0);
  void* const block = std::malloc(bytes);
  if (block != nullptr) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % huge_page_bytes;
    madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
  }
  std::free(block);
}

}  // namespace

void prepare_host_heap(std::size_t expected_bytes) {
  // Otherwise each large temporary of each rank would be unmapped, and faulted in again.
  mallopt(M_MMAP_THRESHOLD, largest_heap_block_bytes);
  mallopt(M_TRIM_THRESHOLD, -1);
  if (expected_bytes >= 2 * huge_page_bytes) grow_heap_in_huge_pages(expected_bytes);
  mallopt(M_MMAP_MAX, std::numeric_limits<int>::max());
}

}  // namespace pollab::sim
