// Allocation, which the rank's RankHeap has to hear of.
#include <sys/mman.h>

#include <cstring>
#include <new>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

void* new_one(std::size_t bytes) {
  return operator new(bytes);
}
void* new_array(std::size_t bytes) {
  return operator new[](bytes);
}
void delete_one(void* block) {
  operator delete(block);
}
void delete_array(void* block) {
  operator delete[](block);
}

template <auto make, RankHeap::Release release>
void* allocate(RankHost& rank, std::size_t bytes) {
  const RankHeap::Order order{.bytes = bytes, .release = release};
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? kept : rank.heap.note_new(make(bytes), order);
}

void* allocate_zeroed(RankHost& rank, std::size_t count, std::size_t item_bytes) {
  RankHeap::Order order{.release = ::free};
  if (__builtin_mul_overflow(count, item_bytes, &order.bytes)) return calloc(count, item_bytes);
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? std::memset(kept, 0, order.bytes)
                         : rank.heap.note_new(calloc(count, item_bytes), order);
}

void* allocate_aligned(RankHost& rank, std::size_t alignment, std::size_t bytes) {
  const RankHeap::Order order{bytes, alignment, ::free};
  void* kept = rank.heap.reuse(order);
  return kept != nullptr ? kept : rank.heap.note_new(aligned_alloc(alignment, bytes), order);
}

int allocate_aligned_into(RankHost& rank, void** block, std::size_t alignment, std::size_t bytes) {
  const RankHeap::Order order{bytes, alignment, ::free};
  if (void* kept = rank.heap.reuse(order)) {
    *block = kept;
    return 0;
  }
  const int error = posix_memalign(block, alignment, bytes);
  if (error == 0) rank.heap.note_new(*block, order);
  return error;
}

void* reallocate(RankHost& rank, void* block, std::size_t bytes) {
  if (block == nullptr) return allocate<::malloc, ::free>(rank, bytes);
  rank.heap.note_leaving(block);
  return rank.heap.note_new(realloc(block, bytes), {.bytes = bytes, .release = ::free});
}

/// A sized delete also says how large the block is, which a reused one may exceed.
template <RankHeap::Release release, class... Size>
void deallocate(RankHost& rank, void* block, Size... /*bytes*/) {
  rank.heap.free(block, release);
}

template <RankHeap::Release release>
void drop_size(void* block, std::size_t /*bytes*/) {
  release(block);
}

template <RankHeap::Release release>
constexpr void (*deallocate_plain)(RankHost&, void*) = deallocate<release>;
template <RankHeap::Release release>
constexpr void (*deallocate_sized)(RankHost&, void*, std::size_t) = deallocate<release>;

int unmap(RankHost& rank, void* address, std::size_t bytes) {
  rank.heap.note_leaving({static_cast<const std::byte*>(address), bytes});
  return munmap(address, bytes);
}

}  // namespace

// A program's own allocator has memory of each rank's own, and must see every call.
StandInTable heap_stand_ins(const ElfFile& program) {
  if (!replaced_allocator_stand_ins(program).empty()) return {};
  return {
      {"malloc", stand_in<::malloc, allocate<::malloc, ::free>>()},
      {"calloc", stand_in<::calloc, allocate_zeroed>()},
      {"aligned_alloc", stand_in<::aligned_alloc, allocate_aligned>()},
      {"posix_memalign", stand_in<::posix_memalign, allocate_aligned_into>()},
      {"realloc", stand_in<::realloc, reallocate>()},
      {"free", stand_in<::free, deallocate_plain<::free>>()},
      {"munmap", stand_in<::munmap, unmap>()},
      {"_Znwm", stand_in<new_one, allocate<new_one, delete_one>>()},
      {"_Znam", stand_in<new_array, allocate<new_array, delete_array>>()},
      {"_ZdlPv", stand_in<delete_one, deallocate_plain<delete_one>>()},
      {"_ZdaPv", stand_in<delete_array, deallocate_plain<delete_array>>()},
      {"_ZdlPvm", stand_in<drop_size<delete_one>, deallocate_sized<delete_one>>()},
      {"_ZdaPvm", stand_in<drop_size<delete_array>, deallocate_sized<delete_array>>()},
  };
}

}  // namespace pollab::mpi
