#include "pollab/backends/sim/memory_keys.hpp"

#include <fmt/format.h>

#include <cstring>

#include "pollab/engine/access.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/hollow.hpp"

namespace pollab::sim {
namespace {

constexpr MemoryKey serial_step = MemoryKey{1} << 32;

std::uint32_t place_of(MemoryKey key) {
  return static_cast<std::uint32_t>(key);
}

}  // namespace

MemoryKey MemoryKeys::add(Rank owner, ConstBytes memory, bool is_window) {
  if (spare_places_.empty()) {
    spare_places_.push_back(static_cast<std::uint32_t>(registrations_.size()));
    registrations_.push_back({.key = registrations_.size()});
  }
  Registration& registration = registrations_[spare_places_.back()];
  spare_places_.pop_back();
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  registration = {registration.key + serial_step, owner, is_window, {begin, begin + memory.size()}};
  return registration.key;
}

std::size_t MemoryKeys::remove(Rank owner, MemoryKey key) {
  Registration& registration = registrations_.at(place_of(key));
  if (registration.key != key || registration.owner != owner) {
    throw RunError("a stale memory key was deregistered");
  }
  registration.owner = -1;
  spare_places_.push_back(place_of(key));
  return registration.range.end - registration.range.begin;
}

bool MemoryKeys::covers(Rank owner, MemoryKey key, std::uintptr_t address,
                        std::size_t bytes) const {
  if (place_of(key) >= registrations_.size()) return false;
  const Registration& registration = registrations_[place_of(key)];
  return registration.key == key && registration.owner == owner &&
         registration.range.begin <= address && address + bytes <= registration.range.end;
}

Copy MemoryKeys::copy_for(Rank initiator, Rank target, const Transfer& transfer,
                          bool is_read) const {
  const bool local_is_valid =
      covers(initiator, transfer.local_key, reinterpret_cast<std::uintptr_t>(transfer.local),
             transfer.bytes);
  if (!local_is_valid ||
      !covers(target, transfer.remote.key, transfer.remote.address, transfer.bytes)) {
    throw RunError(fmt::format("rank {} {} rank {} with a stale key for rank {}'s memory",
                               initiator, is_read ? "read from" : "wrote to", target,
                               local_is_valid ? target : initiator));
  }
  auto* remote = reinterpret_cast<std::byte*>(transfer.remote.address);
  if (either_is_hollow(remote, transfer.local)) return {};
  return {is_read ? transfer.local : remote, {is_read ? remote : transfer.local, transfer.bytes}};
}

void MemoryKeys::update_word(Rank initiator, Rank target, const AtomicTransfer& transfer) const {
  if (!covers(target, transfer.remote.key, transfer.remote.address, sizeof(std::uint64_t))) {
    throw RunError(fmt::format("rank {} updated a word of rank {} that its key does not cover",
                               initiator, target));
  }
  auto* word = reinterpret_cast<std::uint64_t*>(transfer.remote.address);
  std::memcpy(transfer.before, word, sizeof *word);
  *word = transfer.change.applied_to(*word);
}

bool MemoryKeys::is_window(MemoryKey key) const {
  return place_of(key) < registrations_.size() && registrations_[place_of(key)].is_window;
}

bool MemoryKeys::moves_user_memory(const Transfer& transfer) const {
  return transfer.bytes > StagingSlots::slot_bytes || !is_window(transfer.remote.key);
}

}  // namespace pollab::sim
