#include "pollab/backends/device/libibverbs/memory.hpp"

#include <algorithm>

#include "pollab/backends/device/libibverbs/requests.hpp"

namespace pollab::device::ibverbs {

std::uint64_t total_bytes(Pieces pieces) {
  std::uint64_t bytes = 0;
  for (const ibv_sge& piece : pieces) bytes += piece.length;
  return bytes;
}

Memory& Memory::of_process() {
  static auto& memory = *new Memory;
  return memory;
}

std::uint32_t Memory::add(Region region, void* start) {
  if (spare_indices_.empty()) {
    if (entries_.size() > spec().habits.limits.regions) return 0;
    spare_indices_.push_back(static_cast<std::uint32_t>(entries_.size()));
    // Otherwise ranks would have the same keys, and using one's own for a peer's would work.
    entries_.push_back({.region = {.key = static_cast<std::uint32_t>(rank::channel().setup.rank)}});
  }
  const std::uint32_t index = spare_indices_.back();
  spare_indices_.pop_back();

  Entry& entry = entries_[index];
  region.exists = true;
  region.key = index << 8 | ((entry.region.key + 1) & 0xff);
  entry = {region, static_cast<std::byte*>(start)};
  tell_adapter(rank::now(), region);
  return region.key;
}

void Memory::remove(std::uint32_t key) {
  Region& region = entries_[Region::index_of(key)].region;
  region.exists = false;
  spare_indices_.push_back(Region::index_of(key));
  tell_adapter(rank::now(), region);
}

std::byte* Memory::find(const KeyedRange& range, std::uint32_t domain, unsigned rights) const {
  const std::uint32_t index = Region::index_of(range.key);
  if (index >= entries_.size() || !entries_[index].region.permits(range, domain, rights))
    return nullptr;
  return entries_[index].at(range.address);
}

bool Memory::permits(Pieces pieces, std::uint32_t domain, unsigned rights) const {
  return std::ranges::all_of(pieces, [&](const ibv_sge& piece) {
    return piece.length == 0 ||
           find({piece.addr, piece.length, piece.lkey}, domain, rights) != nullptr;
  });
}

void Memory::gather(Pieces pieces, Bytes into) const {
  for (const ibv_sge& piece : pieces) {
    if (piece.length == 0) continue;
    std::memcpy(into.data(), start_of(piece), piece.length);
    into = into.subspan(piece.length);
  }
}

void Memory::scatter(ConstBytes data, Pieces pieces, std::size_t skipped_bytes) const {
  for (const ibv_sge& piece : pieces) {
    const std::size_t skipped = std::min<std::size_t>(skipped_bytes, piece.length);
    const std::size_t bytes = std::min(piece.length - skipped, data.size());
    skipped_bytes -= skipped;
    if (bytes > 0) std::memcpy(start_of(piece) + skipped, data.data(), bytes);
    data = data.subspan(bytes);
  }
}

}  // namespace pollab::device::ibverbs
