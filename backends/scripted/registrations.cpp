#include "pollab/backends/scripted/registrations.hpp"

#include <algorithm>
#include <string>

#include "pollab/engine/errors.hpp"

namespace pollab::scripted {
namespace {

AddressRange addresses_of(ConstBytes memory) {
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  return {begin, begin + memory.size()};
}

}  // namespace

MemoryKey Registrations::add(ConstBytes memory) {
  regions_[++last_key_] = {addresses_of(memory)};
  bytes_ += memory.size();
  most_bytes_ = std::max(most_bytes_, bytes_);
  return last_key_;
}

void Registrations::remove(MemoryKey key) {
  const auto found = regions_.find(key);
  if (found == regions_.end()) reject(key, "is deregistered twice");
  bytes_ -= found->second.range.end - found->second.range.begin;
  regions_.erase(found);
}

void Registrations::require(MemoryKey key, std::uintptr_t address, std::size_t bytes) const {
  const auto found = regions_.find(key);
  if (found == regions_.end() || found->second.stale) reject(key, "is stale");
  const AddressRange& range = found->second.range;
  if (address < range.begin || address + bytes > range.end) {
    reject(key, "does not cover the transfer");
  }
}

void Registrations::unmap(ConstBytes memory) {
  const AddressRange gone = addresses_of(memory);
  for (auto& [key, region] : regions_) {
    if (region.range.begin < gone.end && gone.begin < region.range.end) region.stale = true;
  }
  unmapped_.push_back(gone);
}

std::optional<AddressRange> Registrations::take_unmapped() {
  if (unmapped_.empty()) return std::nullopt;
  const AddressRange range = unmapped_.back();
  unmapped_.pop_back();
  return range;
}

void Registrations::reject(MemoryKey key, const char* why) const {
  throw RunError("memory key " + std::to_string(key) + " of rank " + std::to_string(rank_) + " " +
                 why);
}

}  // namespace pollab::scripted
