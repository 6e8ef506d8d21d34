// A large message moves with one copy, which the kernel makes from one process to the other. One
// core cannot fill the memory bus, so the peer is invited to take pieces from the far end.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "pollab/backends/shm/memory.hpp"
#include "pollab/engine/types.hpp"

namespace pollab::shm {

/// A copy as one of its two processes sees it.
struct Copy {
  std::uintptr_t here = 0;
  std::uintptr_t there = 0;
  std::size_t bytes = 0;
  bool reading = false;

  /// Throws RunError if either buffer is not there.
  void run(Rank peer, pid_t peer_process) const;
};

/// A copy that a rank has under way, in memory that its peer sees. Zeroed memory has none.
class SharedCopy {
 public:
  /// Below this, a second system call costs more than it saves.
  static constexpr std::size_t least_bytes = 32 << 10;
  /// How many a rank may have.
  static constexpr std::uint32_t most_under_way = 4;

  // For the rank that owns it.
  /// Returns the first piece, which is the owner's.
  [[nodiscard]] Copy begin(const Copy& copy, Rank helper);
  /// Copies pieces until only `spared` are untaken. Returns how many bytes that was.
  std::size_t work(Rank helper, pid_t helper_process, int spared);
  [[nodiscard]] bool is_all_taken() const {
    const Untaken untaken = untaken_.load(std::memory_order_relaxed);
    return untaken.begin == untaken.end;
  }
  [[nodiscard]] std::size_t helped_bytes() const {
    return helped_bytes_.load(std::memory_order_acquire);
  }

  /// For the peer. It does nothing if the owner has already taken every piece.
  void help(Rank helper, Rank owner, pid_t owner_process);

 private:
  enum class End : std::uint8_t { front, back };

  /// The pieces that nobody has taken. Naming the helper keeps a late one out of another's copy.
  struct alignas(8) Untaken {
    Rank helper;
    std::uint16_t begin;
    std::uint16_t end;
  };

  std::optional<Copy> take_piece(End end, Rank helper, int spared);
  [[nodiscard]] Copy piece_at(std::size_t index) const;

  alignas(2 * line_bytes) std::atomic<Untaken> untaken_;
  std::atomic<std::size_t> helped_bytes_;
  Copy copy_;
  std::size_t piece_bytes_;
};

}  // namespace pollab::shm
