#include "pollab/engine/window.hpp"

#include <algorithm>

namespace pollab {

std::optional<WindowLock::Claim> WindowLock::grant_next() {
  if (waiting_.empty()) return std::nullopt;
  auto next = waiting_.begin();
  if (!holders_.empty()) {
    if (mode_ == LockMode::exclusive) return std::nullopt;
    if (next->mode == LockMode::exclusive) {
      next = std::ranges::find_if(waiting_, [](const Claim& claim) {
        return claim.mode == LockMode::shared && claim.is_nested;
      });
    }
    if (next == waiting_.end()) return std::nullopt;
  }
  const Claim granted = *next;
  waiting_.erase(next);
  holders_.insert(granted.origin);
  mode_ = granted.mode;
  return granted;
}

void ExposedMemory::add(Bytes memory, MemoryKey key) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  by_address_.emplace(address, Piece{address + memory.size(), key});
}

bool ExposedMemory::remove(RemoteAddress exposed) {
  const auto [first, last] = by_address_.equal_range(exposed.address);
  const auto piece =
      std::find_if(first, last, [&](const auto& entry) { return entry.second.key == exposed.key; });
  if (piece == last) return false;
  by_address_.erase(piece);
  return true;
}

std::optional<Bytes> ExposedMemory::find(std::uint64_t address, std::uint64_t bytes) const {
  for (std::uint64_t reached = address; reached - address < bytes;) {
    const std::optional<std::uint64_t> end = end_of_piece_at(reached);
    if (!end) return std::nullopt;
    reached = *end;
  }
  return Bytes{reinterpret_cast<std::byte*>(address), bytes};
}

std::optional<std::uint64_t> ExposedMemory::end_of_piece_at(std::uint64_t address) const {
  for (auto piece = by_address_.upper_bound(address); piece != by_address_.begin();) {
    if ((--piece)->second.end > address) return piece->second.end;
  }
  return std::nullopt;
}

std::vector<MemoryKey> ExposedMemory::keys() const {
  std::vector<MemoryKey> keys;
  for (const auto& [address, piece] : by_address_) {
    if (piece.key != 0) keys.push_back(piece.key);
  }
  return keys;
}

}  // namespace pollab
