// What a target keeps of a window: its memory, its lock, and questions that have partly arrived.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "pollab/engine/one_sided.hpp"

namespace pollab {

/// First come, first served, so that neither kind starves. But a nested shared claim joins shared
/// holders at once: the exclusive claim before it may be waiting, through them, for its origin.
class WindowLock {
 public:
  struct Claim {
    Rank origin = 0;
    LockMode mode = LockMode::shared;
    std::uint32_t token = 0;  ///< Of the origin's request.
    bool is_nested = false;   ///< The origin holds or has claimed another lock.
  };

  void enqueue(Claim claim) { waiting_.push_back(claim); }
  /// Makes the next claim a holder, if any can be one now.
  std::optional<Claim> grant_next();
  /// False if the origin does not hold it.
  bool release(Rank origin) { return holders_.erase(origin) > 0; }

  [[nodiscard]] const std::set<Rank>& holders() const { return holders_; }
  [[nodiscard]] const std::deque<Claim>& waiting() const { return waiting_; }

 private:
  std::set<Rank> holders_;
  LockMode mode_ = LockMode::shared;
  std::deque<Claim> waiting_;
};

/// The pieces of memory in a window, which may overlap.
class ExposedMemory {
 public:
  void add(Bytes memory, MemoryKey key);
  /// False if there is no such piece.
  bool remove(RemoteAddress exposed);
  /// Nothing unless all of the bytes are exposed.
  [[nodiscard]] std::optional<Bytes> find(std::uint64_t address, std::uint64_t bytes) const;
  /// Those that are not zero.
  [[nodiscard]] std::vector<MemoryKey> keys() const;

 private:
  struct Piece {
    std::uint64_t end = 0;
    MemoryKey key = 0;
  };

  /// The end of a piece that holds this byte.
  [[nodiscard]] std::optional<std::uint64_t> end_of_piece_at(std::uint64_t address) const;

  std::multimap<std::uint64_t, Piece> by_address_;
};

struct OpenWindow {
  WindowOptions options;
  ExposedMemory memory;
  WindowLock lock;
  std::map<Rank, std::vector<std::byte>> partial_questions;
};

}  // namespace pollab
