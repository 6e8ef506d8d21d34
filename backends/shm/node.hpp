// The memory that the ranks of one node share. Each has an area of it, which the others write to.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <vector>

#include "pollab/backends/shm/copy.hpp"
#include "pollab/backends/shm/inbox.hpp"
#include "pollab/backends/shm/ring.hpp"
#include "pollab/launch/bootstrap.hpp"
#include "pollab/launch/events.hpp"

namespace pollab::shm {

/// The start of a rank's area: how to wake it, and how to help it.
struct Signals {
  alignas(2 * line_bytes) launch::WakeWords wake;
  /// Some entry of its `Neighbour::wants_room` is set.
  alignas(2 * line_bytes) std::atomic<bool> room_wanted;
  std::array<SharedCopy, SharedCopy::most_under_way> copies;
};

/// A rank of this node, as this process sees it. Hot members come first.
struct Neighbour {
  RingCursor ring_there;
  Signals* signals = nullptr;
  Inbox inbox;
  std::atomic<std::uint8_t>* doorbells = nullptr;
  /// For each neighbour, whether it has found this inbox full.
  std::atomic<bool>* wants_room = nullptr;
  /// One for each neighbour to write to.
  std::byte* rings = nullptr;
  Rank rank = 0;
  pid_t pid = 0;
  launch::LocalSocket::Name door{};
  launch::Knocker knocker;
};

class Node {
 public:
  /// All ranks of the job construct theirs together. Throws InputError if memory is short.
  Node(launch::Bootstrap& bootstrap, const EngineConfig& config, launch::Events& events);

  [[nodiscard]] bool has(Rank rank) const {
    return by_rank_[static_cast<std::size_t>(rank)] != nullptr;
  }
  [[nodiscard]] Neighbour& operator[](Rank rank) const {
    return *by_rank_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] Neighbour& self() const { return *self_; }
  /// In rank order, this rank included.
  [[nodiscard]] std::span<Neighbour> neighbours() { return neighbours_; }
  [[nodiscard]] std::size_t size() const { return neighbours_.size(); }
  [[nodiscard]] std::size_t index_of(const Neighbour& neighbour) const {
    return static_cast<std::size_t>(&neighbour - neighbours_.data());
  }

  /// Whether the kernel lets these processes copy from each other.
  [[nodiscard]] bool single_copy() const { return single_copy_; }

 private:
  void meet_neighbours(launch::Bootstrap& bootstrap, launch::Events& events, std::byte* table);

  Mapping memory_;
  std::vector<Neighbour> neighbours_;
  std::vector<Neighbour*> by_rank_;
  Neighbour* self_ = nullptr;
  bool single_copy_ = false;
};

}  // namespace pollab::shm
