// Temporary buffers, such as a collective's. A large one is kept for the next call, as malloc would
// keep it for a real library, so that it stays registered.
#pragma once

#include <memory>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

class Endpoint;

/// Uninitialized memory.
struct ScratchBlock {
  std::unique_ptr<std::byte[]> memory;
  std::size_t capacity = 0;
};

class ScratchPool {
 public:
  [[nodiscard]] ScratchBlock take(Endpoint& endpoint, std::size_t bytes);
  void give_back(Endpoint& endpoint, ScratchBlock block);

 private:
  void free_oldest(Endpoint& endpoint);

  std::vector<ScratchBlock> kept_;  ///< The oldest first.
};

}  // namespace pollab
