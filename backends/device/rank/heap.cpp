// The library's own `new`. It runs inside the program's malloc, and while parked threads hold that
// one's locks. The version script keeps it from the program.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "pollab/backends/device/rank/kernel.hpp"

namespace pollab::device::rank {
namespace {

/// Comes before each allocation. Blocks are powers of two, and are kept for their size when freed.
struct alignas(std::max_align_t) BlockHeader {
  std::size_t size_class;
  BlockHeader* next_free;
};

class PrivateHeap {
 public:
  void* allocate(std::size_t bytes) {
    const std::size_t size_class = std::bit_width(bytes + sizeof(BlockHeader) - 1);
    lock();
    BlockHeader* block = free_blocks_[size_class];
    if (block != nullptr) {
      free_blocks_[size_class] = block->next_free;
    } else {
      block = new (cut(std::size_t{1} << size_class)) BlockHeader{size_class};
    }
    in_use_.clear(std::memory_order_release);
    return block + 1;
  }

  void release(void* memory) {
    if (memory == nullptr) return;
    BlockHeader* block = static_cast<BlockHeader*>(memory) - 1;
    lock();
    block->next_free = free_blocks_[block->size_class];
    free_blocks_[block->size_class] = block;
    in_use_.clear(std::memory_order_release);
  }

 private:
  /// Only threads outside the simulation ever meet here.
  void lock() {
    while (in_use_.test_and_set(std::memory_order_acquire)) to_kernel(SYS_sched_yield);
  }

  void* cut(std::size_t bytes) {
    constexpr std::size_t least_mapping_bytes = std::size_t{4} << 20;
    if (bytes > unused_bytes_) {
      unused_bytes_ = std::max(bytes, least_mapping_bytes);
      const long address = to_kernel(SYS_mmap, 0, unused_bytes_, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (address < 0) std::abort();
      unused_ = reinterpret_cast<std::byte*>(address);
    }
    unused_bytes_ -= bytes;
    unused_ += bytes;
    return unused_ - bytes;
  }

  std::atomic_flag in_use_;
  std::array<BlockHeader*, 65> free_blocks_{};
  std::byte* unused_ = nullptr;
  std::size_t unused_bytes_ = 0;
};

constinit PrivateHeap private_heap;

}  // namespace
}  // namespace pollab::device::rank

void* operator new(std::size_t bytes) {
  return pollab::device::rank::private_heap.allocate(bytes);
}

void operator delete(void* memory) noexcept {
  pollab::device::rank::private_heap.release(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  pollab::device::rank::private_heap.release(memory);
}
