// Registrations of users' buffers. The engine decides which of them to keep.
#pragma once

#include <unordered_map>

#include "pollab/backends/verbs/device.hpp"

namespace pollab::verbs {

class UserMemory {
 public:
  explicit UserMemory(const Device& device) : device_(device) {}

  /// Zero on failure.
  [[nodiscard]] MemoryKey add(ConstBytes memory) {
    Owned<ibv_mr> region = device_.try_register(memory, written_by_peers | IBV_ACCESS_REMOTE_READ);
    // A send buffer may be constant.
    if (!region && errno == EFAULT) region = device_.try_register(memory, IBV_ACCESS_REMOTE_READ);
    if (!region) return 0;
    const MemoryKey key = key_of(*region);
    regions_.emplace(key, std::move(region));
    bytes_ += memory.size();
    most_bytes_ = std::max(most_bytes_, bytes_);
    return key;
  }

  void remove(MemoryKey key) { bytes_ -= regions_.extract(key).mapped()->length; }

  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

 private:
  const Device& device_;
  std::unordered_map<MemoryKey, Owned<ibv_mr>> regions_;
  std::uint64_t bytes_ = 0;
  std::uint64_t most_bytes_ = 0;
};

}  // namespace pollab::verbs
