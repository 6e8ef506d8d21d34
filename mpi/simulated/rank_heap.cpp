#include "pollab/mpi/simulated/rank_heap.hpp"

#include <malloc.h>

#include <algorithm>

#include "pollab/backends/sim/run.hpp"

namespace pollab::mpi {
namespace {

constexpr std::size_t most_kept_blocks = 128;
/// glibc gives any larger block back to the kernel.
constexpr std::size_t most_kept_bytes = std::size_t{32} << 20;

ConstBytes memory_of_block(void* block) {
  return {static_cast<const std::byte*>(block), malloc_usable_size(block)};
}

}  // namespace

RankHeap::~RankHeap() {
  for (const Kept& kept : kept_) kept.order.release(kept.block);
}

void* RankHeap::reuse(const Order& order) {
  if (order.bytes <= eager_limit_) return nullptr;
  const auto latest = std::find_if(kept_.rbegin(), kept_.rend(), [&](const Kept& kept) {
    return kept.order.release == order.release && kept.order.alignment == order.alignment &&
           order.bytes <= kept.order.bytes && kept.order.bytes / 2 < order.bytes;
  });
  if (latest == kept_.rend()) return nullptr;
  const Kept found = *latest;
  kept_.erase(std::prev(latest.base()));
  kept_bytes_ -= found.order.bytes;
  return note_new(found.block, found.order);
}

void* RankHeap::note_new(void* block, const Order& order) {
  if (block != nullptr && order.bytes > eager_limit_) live_.insert_or_assign(block, order);
  return block;
}

void RankHeap::free(void* block, Release release) {
  const ConstBytes memory = memory_of_block(block);
  if (memory.size() <= eager_limit_) return release(block);
  // A library may have freed the listed block unheard, and this may be another at its address.
  const auto listed = live_.extract(block);
  const bool is_known =
      listed && listed.mapped().release == release && listed.mapped().bytes <= memory.size();
  if (is_known && listed.mapped().bytes <= most_kept_bytes && is_registered(memory))
    return keep({block, listed.mapped()});
  note_leaving(memory);
  release(block);
}

void RankHeap::keep(const Kept& kept) {
  kept_.push_back(kept);
  kept_bytes_ += kept.order.bytes;
  while (kept_.size() > most_kept_blocks || kept_bytes_ > most_kept_bytes) {
    const Kept oldest = kept_.front();
    kept_.erase(kept_.begin());
    kept_bytes_ -= oldest.order.bytes;
    note_leaving(memory_of_block(oldest.block));
    oldest.order.release(oldest.block);
  }
}

void RankHeap::note_leaving(void* block) {
  live_.erase(block);
  note_leaving(memory_of_block(block));
}

void RankHeap::note_leaving(ConstBytes memory) {
  if (memory.size() > eager_limit_ && is_registered(memory)) left_.push_back(memory);
}

// Memory that lies where some has just left is newer than the rank's last call.
bool RankHeap::is_registered(ConstBytes memory) const {
  const auto overlaps = [memory](ConstBytes other) {
    return std::less{}(other.data(), memory.data() + memory.size()) &&
           std::less{}(memory.data(), other.data() + other.size());
  };
  return std::ranges::none_of(left_, overlaps) && sim::is_registered(endpoint_.rank(), memory);
}

void RankHeap::forget_what_has_left() {
  for (const ConstBytes memory : left_) endpoint_.forget_memory(memory);
  left_.clear();
}

}  // namespace pollab::mpi
