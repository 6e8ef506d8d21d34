// Registrations of users' buffers. The engine decides which of them to keep.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "pollab/backends/verbs/device.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

class UserMemory {
 public:
  UserMemory(const Device& device, const EngineConfig& engine);

  /// For a buffer that may be sent from or received into. Zero on failure.
  [[nodiscard]] MemoryKey add(ConstBytes memory);
  /// For memory that peers write, read and update, in the order that they post. Zero on failure.
  [[nodiscard]] MemoryKey add_window(Bytes memory);
  void remove(MemoryKey key);
  /// Memory whose key cannot write, and so must not be found in a cache: the program may make it
  /// writable and receive into it.
  [[nodiscard]] std::optional<AddressRange> take_read_only();

  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

 private:
  MemoryKey keep(Owned<ibv_mr> region);

  const Device& device_;
  unsigned ordering_;
  std::unordered_map<MemoryKey, Owned<ibv_mr>> regions_;
  std::vector<AddressRange> read_only_;
  std::uint64_t bytes_ = 0;
  std::uint64_t most_bytes_ = 0;
};

}  // namespace pollab::verbs
