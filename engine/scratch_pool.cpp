#include "pollab/engine/scratch_pool.hpp"

#include <numeric>

#include "pollab/engine/endpoint.hpp"

namespace pollab {
namespace {

/// The largest block that glibc keeps, rather than unmaps.
constexpr std::size_t most_kept_bytes = 32 << 20;

/// Only a rendezvous registers memory.
bool may_be_registered(const Endpoint& endpoint, std::size_t bytes) {
  return bytes > endpoint.config().eager_limit;
}

std::size_t total_bytes(const std::vector<ScratchBlock>& blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), std::size_t{0}, std::plus{},
                               [](const ScratchBlock& block) { return block.capacity; });
}

}  // namespace

ScratchBlock ScratchPool::take(Endpoint& endpoint, std::size_t bytes) {
  if (may_be_registered(endpoint, bytes) && !kept_.empty()) {
    auto best = kept_.end();
    for (auto block = kept_.begin(); block != kept_.end(); ++block) {
      if (block->capacity >= bytes && (best == kept_.end() || block->capacity < best->capacity))
        best = block;
    }
    if (best != kept_.end()) {
      ScratchBlock taken = std::move(*best);
      kept_.erase(best);
      return taken;
    }
    // So there are never more blocks than were once in use together.
    free_oldest(endpoint);
  }
  return {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
}

void ScratchPool::give_back(Endpoint& endpoint, ScratchBlock block) {
  if (!may_be_registered(endpoint, block.capacity)) return;
  kept_.push_back(std::move(block));
  while (total_bytes(kept_) > most_kept_bytes) free_oldest(endpoint);
}

void ScratchPool::free_oldest(Endpoint& endpoint) {
  endpoint.forget_memory({kept_.front().memory.get(), kept_.front().capacity});
  kept_.erase(kept_.begin());
}

}  // namespace pollab
