#include "pollab/mpi/replay/prepare/used_addresses.hpp"

#include <algorithm>
#include <iterator>

namespace pollab::trace {
namespace {

/// The largest page in common use.
constexpr std::int64_t grain_bytes = 1 << 16;

}  // namespace

void UsedAddresses::add(std::int64_t address, std::int64_t bytes) {
  std::int64_t begin = address / grain_bytes * grain_bytes;
  std::int64_t end = (address + bytes + grain_bytes - 1) / grain_bytes * grain_bytes;
  auto next = ranges_.upper_bound(begin);
  if (next != ranges_.begin() && std::prev(next)->second >= begin) {
    if ((--next)->second >= end) return;
    begin = next->first;
  }
  for (; next != ranges_.end() && next->first <= end; next = ranges_.erase(next))
    end = std::max(end, next->second);
  ranges_.emplace_hint(next, begin, end);
}

std::vector<Stretch> UsedAddresses::packed() const {
  std::vector<Stretch> stretches;
  std::int64_t offset = 0;
  for (const auto& [begin, end] : ranges_) {
    stretches.push_back({begin, offset});
    offset += end - begin;
  }
  return stretches;
}

std::uint64_t UsedAddresses::total_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [begin, end] : ranges_) bytes += end - begin;
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace pollab::trace
