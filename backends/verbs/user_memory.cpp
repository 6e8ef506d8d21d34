#include "pollab/backends/verbs/user_memory.hpp"

#include <algorithm>

#include "pollab/backends/verbs/mappings.hpp"
#include "pollab/engine/registration_cache.hpp"

namespace pollab::verbs {

// Relaxed ordering lets a PCIe bus reach its bandwidth, and leaves only a completion to say that
// bytes have landed. A read ends in one. A put's last packet may come through a ring.
UserMemory::UserMemory(const Device& device, const EngineConfig& engine)
    : device_(device),
      ordering_(engine.rendezvous == Rendezvous::get ? unsigned{IBV_ACCESS_RELAXED_ORDERING} : 0) {}

MemoryKey UserMemory::add(ConstBytes memory) {
  const unsigned reading = ordering_ | IBV_ACCESS_REMOTE_READ;
  if (Owned<ibv_mr> region = device_.try_register(memory, reading | written_by_peers))
    return keep(std::move(region));
  // A send buffer may be constant. But the kernel also gives EFAULT for writable memory that it
  // will not pin for writing, such as a file's, and that may be about to receive.
  if (errno != EFAULT || std::ranges::all_of(mappings_around(memory), &Mapping::is_writable))
    return 0;
  Owned<ibv_mr> region = device_.try_register(memory, reading);
  if (!region) return 0;
  read_only_.push_back(range_of(memory));
  return keep(std::move(region));
}

MemoryKey UserMemory::add_window(Bytes memory) {
  Owned<ibv_mr> region = device_.try_register(memory, written_locally | device_.remote_rights());
  return region ? keep(std::move(region)) : 0;
}

MemoryKey UserMemory::keep(Owned<ibv_mr> region) {
  const MemoryKey key = key_of(*region);
  bytes_ += region->length;
  most_bytes_ = std::max(most_bytes_, bytes_);
  regions_.emplace(key, std::move(region));
  return key;
}

void UserMemory::remove(MemoryKey key) {
  bytes_ -= regions_.extract(key).mapped()->length;
}

std::optional<AddressRange> UserMemory::take_read_only() {
  if (read_only_.empty()) return std::nullopt;
  const AddressRange range = read_only_.back();
  read_only_.pop_back();
  return range;
}

}  // namespace pollab::verbs
